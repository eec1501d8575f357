"""The report of a grid study."""
