"""The command line: arguments, settings and the embedded session."""
