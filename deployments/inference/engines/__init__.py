"""What runs a model: vLLM in the replica, or a remote server."""
