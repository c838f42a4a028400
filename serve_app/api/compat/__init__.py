"""Other servers' APIs, so that their clients work with Sunray unchanged."""
