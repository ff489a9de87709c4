"""Paths and URIs, output folders and scratch space."""
