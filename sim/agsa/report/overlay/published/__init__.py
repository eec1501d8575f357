"""Further sections, for each published work."""
