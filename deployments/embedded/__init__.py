"""The engine that needs no GPU and no download: PP-OCR reads lines, and PyMuPDF's layout model groups them."""
