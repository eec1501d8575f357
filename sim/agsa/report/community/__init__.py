"""The reports of community studies."""
