"""The strings that language models reserve."""

UNKNOWN, START, END = MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN_ID, START_ID, END_ID = range(3)  # in every dictionary of n-grams that may hold them
RESERVED = (*MARKERS, "<UNK>")  # in a text, each of these is an unknown word
