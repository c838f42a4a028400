"""A document and a JSON Schema to values, each with the place where it is printed."""
