"""The incremental store behind refresh."""
