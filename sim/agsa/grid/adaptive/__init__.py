"""The parts of the `adaptive` scheduler. docs/adaptive.md says how they fit together."""
