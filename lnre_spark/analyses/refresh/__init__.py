"""Keeping a store of counts current."""
