"""Published works that grid studies repeat, a module or package each."""
