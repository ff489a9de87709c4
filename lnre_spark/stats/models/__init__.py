"""LNRE models, fitting and the forecast."""
