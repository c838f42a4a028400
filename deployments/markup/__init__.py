"""A block's content is a small, safe subset of HTML. Its Markdown and plain text are derived from that."""
