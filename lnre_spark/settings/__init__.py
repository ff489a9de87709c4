"""How options are declared and checked. Nothing slow is imported, so that help is instant."""
