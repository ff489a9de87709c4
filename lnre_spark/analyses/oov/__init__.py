"""Which data is worth having."""
