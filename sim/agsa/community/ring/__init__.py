"""Bampo's ring (2005): nodes allocate processes and shared data, and survive a failure."""
