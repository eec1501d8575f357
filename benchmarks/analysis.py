"""Time and memory of the analysis and the report, on made-up grid studies.

    python benchmarks/analysis.py

Targets: a million runs are analysed in seconds and under 2 GB, however they are spread, and the
page stays under 10 MB. Each stage runs in a fresh process, on one thread, imports included.
"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

SHAPES = [(32, 4, 200), (500, 20, 100), (1, 2, 500_000), (20_000, 5, 10)]


def make(folder: Path, scenarios: int, schedulers: int, replications: int) -> None:
    from agsa.analysis.database import Database
    from agsa.study import store
    from made_up_study import made_up_tables

    names = ["wqr", *(f"rule{k}" for k in range(1, schedulers))]
    axes = {"tasks": range(1, scenarios // 4 + 1), "size_error": [0.0, 0.1, 0.5, 1.0]}

    def factor(name: str, point: dict) -> float:
        return 1 + (names.index(name) + point.get("tasks", 0) // 50) % schedulers / 20

    tables = made_up_tables(names, axes if scenarios > 1 else {}, factor, replications, 0.05)
    tables["site_runs"] = tables["site_runs"].filter(tables["site_runs"]["replication"] < 200)
    with store.connect(folder / "study.duckdb") as connection:
        for name, frame in tables.items():
            Database(connection).store(name, frame)


def stage(name: str, folder: Path) -> str:
    from agsa.analysis.analyse import analyse
    from agsa.study import store
    from agsa.study.kind import Study

    with store.connect(folder / "study.duckdb") as connection:
        if name == "analysis":
            analyse(connection, Study())
        else:
            from agsa.report.build import write_figures, write_page

            write_figures(connection, Study(), folder)
            write_page(connection, Study(), folder)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return f"{name} {time.process_time():.1f} CPU s, {peak_mb:,.0f} MB"


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for shape in SHAPES:
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                fresh.submit(make, folder, *shape).result()
                stages = [
                    fresh.submit(stage, one, folder).result() for one in ("analysis", "report")
                ]
                page_mb = (folder / "index.html").stat().st_size / 1e6
            size = "{:,} scenarios × {} schedulers × {:,} replications".format(*shape)
            print(f"{size}: {'; '.join(stages)}; page {page_mb:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
