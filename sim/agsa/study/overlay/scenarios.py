"""The job that lists an overlay study's scenarios."""

from pathlib import Path

from agsa.study.kind import Shard, Tables
from agsa.study.overlay.tables import frame


def simulate(shard: Shard, generated: list[Path]) -> Tables:
    fixed = {"objective": shard.config["objective"], "higher_is_better": False}
    rows = [
        {"scenario": label, "position": position} | fixed | settings
        for position, (label, settings) in enumerate(shard.config["cases"])
    ]
    yield "scenarios", frame(rows)
