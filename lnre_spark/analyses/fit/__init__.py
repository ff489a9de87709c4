"""Models for a saved spectrum."""
