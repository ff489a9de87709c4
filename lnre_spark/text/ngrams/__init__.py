"""N-grams as rows of word ids that travel with their own dictionary."""
