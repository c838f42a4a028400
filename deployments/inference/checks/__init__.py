"""Checks of what a model read."""
