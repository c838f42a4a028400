"""Files of flowing text: HTML, EPUB, Markdown, plain text and CSV."""
