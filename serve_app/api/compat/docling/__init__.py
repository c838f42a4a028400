"""docling-serve's API."""
