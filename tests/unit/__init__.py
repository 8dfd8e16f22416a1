"""Tests that call functions directly, with no server. The directories mirror the source."""
