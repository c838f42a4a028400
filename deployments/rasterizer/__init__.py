"""Files to pixels, a page at a time."""
