"""The tokenizers, a file each. `text.tokenizer` gives them their names."""
