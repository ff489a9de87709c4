"""Tables of words or n-grams with their own dictionary, and their wire format."""
