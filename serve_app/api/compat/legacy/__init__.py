"""The legacy Surya API."""
