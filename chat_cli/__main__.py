"""The entry point for `python -m chat_cli`."""

from chat_cli.cli import main

main()
