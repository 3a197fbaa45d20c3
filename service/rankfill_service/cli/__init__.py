"""The `rankfill` command."""
