"""Paths and URIs, text files and output folders."""
