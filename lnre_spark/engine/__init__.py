"""Sessions, the exchange between tasks, and scratch space."""
