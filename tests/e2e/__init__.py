"""Tests of the installed command, through pipes or a pseudo-terminal, in its lazy import mode."""
