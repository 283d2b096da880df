"""The `kinesics` command."""

from kinesics.cli.app import main

__all__ = ["main"]
