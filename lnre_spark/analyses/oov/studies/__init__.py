"""Rosenfeld's (1995) studies of which data makes the best vocabulary."""
