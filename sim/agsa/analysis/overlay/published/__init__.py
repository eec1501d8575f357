"""The claims of each published work."""
