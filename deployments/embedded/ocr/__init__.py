"""Recognising lines of text in pixels."""
