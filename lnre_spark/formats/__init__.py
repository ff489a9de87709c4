"""Which files are a corpus, and how each format is read."""
