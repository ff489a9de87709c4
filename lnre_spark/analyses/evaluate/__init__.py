"""Which method predicts a corpus's vocabulary."""
