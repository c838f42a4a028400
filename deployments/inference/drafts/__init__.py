"""Drafted decoding: the model is offered a guess at its own answer, and checks many tokens of it in one step."""
