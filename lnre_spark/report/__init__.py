"""Plots, notebook tables and HTML pages, made from arrays and frames."""
