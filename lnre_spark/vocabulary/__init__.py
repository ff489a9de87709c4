"""Word rankings, OOV studies and vocabulary size."""
