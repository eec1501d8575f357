"""What the built-in list and batch heuristics share."""
