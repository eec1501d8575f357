"""What a grid study costs around the engine, and how soon `agsa simulate` answers. In CPU time."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

from agsa.grid.catalogue import load_scheduler
from agsa.grid.run import simulate
from agsa.kernel.spec import Spec
from agsa.study.grid.inputs import Inputs
from agsa.study.inline import run_inline
from agsa.study.load import parse_study

RUNS = 50_000
KEYS = {
    "schedulers": "wq",
    "platforms": {"sites": 6, "machines_per_site": 6, "mips": {"low": 500, "high": 20_000}},
    "workloads": {"tasks": 200, "size": "medium", "files": "medium"},
}


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def around_the_engine():
    run_inline(parse_study(KEYS | {"replications": 2}))  # compiles and imports
    study, wq = parse_study(KEYS | {"replications": RUNS}), load_scheduler(Spec("wq"))
    whole = cpu_seconds(lambda: run_inline(study))
    batches = study.cases()[0].scenario.batches(study.seed, range(RUNS), Inputs(Path()))
    engine = sum(cpu_seconds(lambda batch=batch: simulate(batch, wq)) for _, batch in batches)
    print(f"A run of 200 tasks on 36 machines: {engine / RUNS * 1e6:.1f} µs in the engine, and")
    print(f"  {(whole - engine) / RUNS * 1e6:.1f} µs to draw, bound, write and load it")


def small_command():
    with tempfile.TemporaryDirectory() as folder:
        tasks = Path(folder, "tasks.csv")
        tasks.write_text("size_mi\n" + "1000\n" * 100)
        command = [sys.executable, "-c", "from agsa.cli import main; main()", "simulate"]
        command += ["--tasks", tasks, "--scheduler", "wq"]
        spent = []
        for _ in range(4):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run(command, check=True, capture_output=True)
            spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    print(f"agsa simulate on 100 tasks: {min(spent):.2f} s")


if __name__ == "__main__":
    around_the_engine()
    small_command()
