"""What is in a corpus, and what more text would bring."""
