"""The tokenizers. Each is a module of that name here, whose `SPLITTER` is a `Splitter` class."""

TOKENIZERS = ("words", "whitespace")
