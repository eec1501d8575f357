"""The Python side of the Snakemake workflow: its plan, its jobs and its launcher."""
