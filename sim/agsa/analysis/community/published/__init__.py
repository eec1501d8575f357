"""The claims of the published communities."""
