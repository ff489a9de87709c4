"""The kernels that count the words and n-grams in one task."""
