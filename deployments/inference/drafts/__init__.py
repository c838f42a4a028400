"""Speculative decoding: the model is offered a draft of its own answer, and checks many tokens of it in one step."""
