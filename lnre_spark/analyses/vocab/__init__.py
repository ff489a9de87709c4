"""Which words, and how many, cover new text."""
