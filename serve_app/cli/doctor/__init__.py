"""`sunray doctor`."""
