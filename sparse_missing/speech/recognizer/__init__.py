"""Recognising words with no oracle."""
