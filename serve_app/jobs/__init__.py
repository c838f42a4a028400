"""Readings that outlast a request, and the service itself."""
