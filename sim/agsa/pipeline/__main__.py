"""`python -m agsa.pipeline JOB ARGUMENT...`: how the workflow's rules start their jobs."""

import os
import resource
import sys
import time
from pathlib import Path

from agsa.errors import AgsaError
from agsa.pipeline import jobs
from agsa.pipeline.plan import Plan
from agsa.process import start_and_end_quickly
from agsa.study.load import load_study


def run(job: str, *arguments: str) -> None:
    if job == "index":
        jobs.index()
    elif job in ("measure", "compare", "accept"):
        from agsa.pipeline import regression

        getattr(regression, job)(*map(Path, arguments))
    else:
        getattr(jobs, job)(Plan(load_study(arguments[0])), *arguments[1:])


if __name__ == "__main__":
    # A job has one core. Snakemake caps the threads of BLAS, but not these.
    os.environ.update(POLARS_MAX_THREADS="1", NUMBA_NUM_THREADS="1")
    start_and_end_quickly()
    try:
        run(*sys.argv[1:])
    except AgsaError as error:
        sys.stdout.flush()
        sys.exit(f"Error: {error}")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Used {time.process_time():.1f} s of a processor and at most {peak_mb:.0f} MB.")
