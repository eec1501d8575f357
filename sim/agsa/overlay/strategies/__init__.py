"""The built-in discovery strategies, one a file."""
