"""The analysis of community studies."""
