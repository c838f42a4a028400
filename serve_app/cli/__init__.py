"""The `sunray` command."""
