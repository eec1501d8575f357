import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from projects import CHECKOUT, Project


@pytest.fixture(scope="session")
def wheel_site(tmp_path_factory):
    """agsa as its wheel installs it, away from the checkout, with one more kind of study."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    shutil.copytree(Path(__file__).parent / "toy_kind", folder / "site/agsa/study/toy")
    return folder / "site"


@pytest.fixture
def empty(tmp_path, wheel_site):
    return Project(tmp_path / "project", wheel_site)


@pytest.fixture
def toy(empty):
    """A study that has not run yet."""
    return empty.with_toy_study()


@pytest.fixture(scope="session")
def finished_once(tmp_path_factory, wheel_site):
    project = Project(tmp_path_factory.mktemp("finished"), wheel_site).with_toy_study()
    project.run("--cores", "1")
    return project


@pytest.fixture
def finished(tmp_path, finished_once):
    """The same study, run to its report."""
    shutil.copytree(finished_once.folder, tmp_path / "project")
    return Project(tmp_path / "project", finished_once.site)
