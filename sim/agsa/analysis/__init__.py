"""Statistics, diagnoses and claims."""
