"""Pixels to pages. An engine runs a model; a model is its prompts, its vLLM settings and its parser."""
