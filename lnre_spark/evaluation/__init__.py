"""Cross-validated extrapolation: the methods, and the experiment that compares them."""
