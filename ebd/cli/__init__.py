"""The `ebd` command."""
