"""After any fault, the next run gives the same tables or says what to do."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import duckdb

from projects import simulated

KILLS = int(os.environ.get("AGSA_TEST_KILLS", "3"))
PAGE = "reports/study/index.html"


def test_runs_killed_at_random_moments_lose_nothing(finished):
    expected = finished.tables()
    moments = random.Random(1)
    for kill in range(KILLS):
        finished.write("prices.py", f"FACTOR = 2  # {kill // 2}")  # new work, the same results
        process = finished.start("agsa", "run", "study.yaml", start_new_session=True)
        for _ in range(moments.randint(1, 5)):  # so many jobs finish, however slow the machine
            process.stdout.readline()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(moments.uniform(0, 0.6))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        # In the instant of its renaming, a result is whole but still in the work folder.
        database = "study" if (finished / "results/study.duckdb").exists() else "work/study/next"
        page = PAGE if (finished / PAGE).exists() else "results/work/study/next.html"
        assert finished.tables(database) == expected
        assert (finished / page).read_text().rstrip().endswith("</html>")
    before = finished.finished_shards()
    finished.run()
    after = finished.finished_shards()
    assert finished.tables() == expected
    assert len(after) == 4
    assert all(before.get(file, written) == written for file, written in after.items())
    assert not list(finished.folder.rglob(".partial-*"))


def test_a_full_disk_is_named_and_keeps_the_last_results(finished):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    expected, page = finished.tables(), (finished / PAGE).read_bytes()
    finished.write_toy_study(more="replications: 8\nmargin: 0.02")
    assert "The disk is full" in finished.run(fails=True, preexec_fn=fill_disk)
    assert (finished.tables(), (finished / PAGE).read_bytes()) == (expected, page)
    output = finished.run()
    assert "load and analyse" in output
    assert simulated(output) == []


def test_a_truncated_shard_is_never_loaded(finished):
    expected = finished.tables()
    damaged = next(iter(finished.finished_shards()))
    damaged.write_bytes(damaged.read_bytes()[:-20])
    (finished / "results/study.duckdb").unlink()
    assert "Run the same command again" in finished.run(fails=True)
    assert not (finished / "results/study.duckdb").exists()
    assert len(simulated(finished.run())) == 1
    assert finished.tables() == expected


def test_a_database_open_elsewhere_is_replaced_all_the_same(finished):
    with duckdb.connect(finished / "results/study.duckdb") as held:
        held.execute("DELETE FROM runs")  # this leaves a write-ahead log beside it
        finished.write_toy_study("plain.py")
        finished.run()
    assert finished.query("SELECT count(*) FROM runs") == [(16,)]


def test_a_second_run_in_one_folder_is_refused(finished):
    gate = "import os, time\nopen('started', 'w')\nwhile not os.path.exists('go'): time.sleep(0.05)"
    finished.write("plain.py", f"{gate}\ndef cost(size): return size")
    expected = finished.tables()
    first = finished.start("agsa", "run", "study.yaml", "results/study.duckdb")
    try:
        while first.poll() is None and not (finished / "started").exists():
            time.sleep(0.05)
        assert "Another run is at work" in finished.run(fails=True)
    finally:
        (finished / "go").touch()
        first.communicate()
    assert first.returncode == 0
    assert finished.tables() == expected


def test_an_endless_loop_is_stopped_and_named(finished):
    expected = finished.tables()
    finished.write("stuck.py", "def cost(size):\n    while True: pass")
    finished.write_toy_study("plain.py, dear.py, stuck.py", "replications: 8\ntime_limit_s: 3")
    output = finished.run("--cores", "1", fails=True)
    assert "'stuck.py on " in output
    assert "made no progress for 3 s and was stopped in stuck.py" in output
    assert finished.tables() == expected


def test_a_broken_new_plug_in_makes_no_finished_shard_due(finished):
    finished.write("broken.py", "def cost(")
    finished.write_toy_study("plain.py, dear.py, broken.py")
    assert "broken.py: SyntaxError" in finished.run(fails=True)
    finished.write("broken.py", "def cost(size): return 1.0")
    assert simulated(finished.run("-n")) == ["broken.py on large.txt", "broken.py on small.txt"]


def test_a_failed_run_fails_the_study_instead_of_leaving_a_pair(toy):
    toy.write_toy_study("plain.py")
    toy.write("plain.py", "def cost(size): return 1 / (size < 1500)")
    assert "plain.py: ZeroDivisionError at line 1" in toy.run("--keep-going", fails=True)
    assert len(toy.finished_shards()) == 1
    assert not (toy / "results/study.duckdb").exists()


def test_files_beside_a_report_survive_it(finished):
    finished.write("reports/study/figures/mine.svg", "mine")
    shutil.rmtree(finished / "results/work/study/versions/report")
    assert "draw figures" in finished.run()
    assert (finished / "reports/study/figures/mine.svg").read_text() == "mine\n"
