"""The AGSA method on a grid study: metrics, diagnoses and recommendations."""
