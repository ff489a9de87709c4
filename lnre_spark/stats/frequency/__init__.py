"""Spectra, frequency lists and growth curves, and their files."""
