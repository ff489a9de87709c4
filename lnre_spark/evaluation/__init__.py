"""Cross-validated extrapolation and productivity."""
