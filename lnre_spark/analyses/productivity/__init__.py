"""Word classes and groups, compared at equal size."""
