"""Vocabulary statistics, growth forecasts and n-gram coverage for large corpora."""

__version__ = "0.1.0"
