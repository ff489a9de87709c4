"""Backoff language models, their coverage and ARPA files."""
