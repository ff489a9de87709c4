"""Spectra, LNRE models and the forecast. None of it needs Spark."""
