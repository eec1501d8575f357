"""Start the workflow that ships with the package."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from agsa.resources import resource
from agsa.study.load import load_study


def launch(
    study: Path, *, cores: int | str = "all", flags: Sequence[str] = (), folder: Path = Path()
) -> int:
    """Run a study, writing `results/` and `reports/` in `folder`. Returns Snakemake's status."""
    load_study(study)  # a mistake shows at once, without waiting for Snakemake to start
    files = [str(study if folder == Path() else study.absolute())]
    command = [sys.executable, "-P", "-m", "snakemake"]
    command += ["--config", f"studies={json.dumps(files, ensure_ascii=False)}"]
    command += ["--workflow-profile", "none", *_default_flags()]
    command += ["--snakefile", str(resource("workflow/Snakefile")), "--cores", str(cores)]
    command += _with_shipped_profile(flags, folder)
    with subprocess.Popen(command, cwd=folder) as snakemake:
        try:
            return snakemake.wait()
        except KeyboardInterrupt:  # a notebook interrupts only this process
            snakemake.send_signal(signal.SIGINT)
            snakemake.wait()
            raise


def _default_flags() -> Iterator[str]:
    """The default profile as flags: Snakemake would announce a profile, with its long path."""
    profile = yaml.safe_load(resource("workflow/profiles/default/config.yaml").read_bytes())
    for key, value in profile.items():
        yield f"--{key}"
        yield from [] if value is True else value if isinstance(value, list) else [value]


def _with_shipped_profile(flags: Sequence[str], folder: Path) -> list[str]:
    """`--profile slurm` means ours, unless the user has a folder of that name."""
    found = list(flags)
    for place, flag in enumerate(flags[:-1]):
        if (flag, flags[place + 1]) == ("--profile", "slurm") and not (folder / "slurm").exists():
            found[place + 1] = str(resource("workflow/profiles/slurm"))
    return found
