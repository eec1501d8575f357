import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from agsa.errors import AgsaError
from agsa.pipeline.plan import begin, make_plans
from agsa.pipeline.regression import summary_key


def or_exit(function, *arguments):
    """A user's mistake is shown as its message alone."""
    try:
        return function(*arguments)
    except (AgsaError, OSError) as error:
        sys.exit(f"Error: {error}")


# Every study is read and checked here, before any job starts.
PLANS = or_exit(make_plans, config.get("studies", "config/studies"))
REGRESSION_FOLDER = Path(config.get("regression", "config/regression"))
REGRESSION = {file.stem: file for file in sorted(REGRESSION_FOLDER.glob("*.yaml"))}
BASELINE = str(REGRESSION_FOLDER / "baseline")

WORK = "results/work/{study}"

# Jobs run in this very interpreter or, with `--sdm conda`, in the environment named agsa. It is
# built beforehand: Snakemake would build it from a copy of the file, away from the package.
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
ENVIRONMENT = "agsa" if IN_CONDA else "../../environment.yml"
JOB = ["python" if IN_CONDA else sys.executable, "-P", "-m", "agsa.pipeline"]
if IN_CONDA:  # conda warns of pip's packages, and `--report` would read the warning as YAML
    os.environ.setdefault("PYTHONWARNINGS", "ignore:The exported environment")


wildcard_constraints:
    study="[^/]+",
    figure="[^/]+",
    key="[0-9a-f]{16}",


onstart:
    or_exit(begin, PLANS.values())


def everything(wildcards):
    return [file for plan in PLANS.values() for file in plan.targets()]


def summaries(wildcards):
    return [
        f"results/regression/{or_exit(summary_key, file)}/{name}.csv"
        for name, file in REGRESSION.items()
    ]


def plan_of(wildcards):
    return PLANS[wildcards.study]


def job(stage):
    """The command of a stage's job. It is given the key of what it must make, and checks it."""

    def command(wildcards):
        plan = plan_of(wildcards)
        return [
            *JOB,
            stage,
            str(plan.study.file),
            *plan.arguments(stage, wildcards.get("key")),
        ]

    return command


def shard_label(wildcards):
    return plan_of(wildcards).shard(wildcards.key).label


def urgency(step):
    """Finish one study before the next, and within it prefer what leads soonest to the report."""
    return lambda wildcards: 10 * (len(PLANS) - list(PLANS).index(wildcards.study)) + step
