"""Azure Document Intelligence's API."""
