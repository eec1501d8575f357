"""Find out which scheduler to use, and prove it."""
