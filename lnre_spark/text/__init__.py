"""Tokenizers and counting kernels: Arrow in, Arrow out, no Spark."""
