"""The HTTP APIs. Each is a thin adapter on the pipeline."""
