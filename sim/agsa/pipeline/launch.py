"""Start the workflow that ships with the package."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from agsa.resources import resource
from agsa.study.load import load_study


def launch(
    study: Path, *, cores: int | str = "all", flags: Sequence[str] = (), folder: Path = Path()
) -> int:
    """Run a study, writing `results/` and `reports/` in `folder`. Returns Snakemake's status."""
    load_study(study)  # a mistake shows at once, without waiting for Snakemake to start
    files = [str(study if folder == Path() else study.resolve())]
    command = [sys.executable, "-m", "snakemake", *flags]
    command += ["--snakefile", str(resource("workflow/Snakefile")), "--cores", str(cores)]
    command += ["--config", f"studies={json.dumps(files, ensure_ascii=False)}"]
    return subprocess.run(command, cwd=folder, check=False).returncode
