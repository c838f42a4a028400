"""Files that are read from their own content, and never drawn."""
