"""The sections that every kind of study has: claims, what was left out, how to reproduce it."""

import shlex

import polars as pl

from agsa.analysis.database import Database, quoted
from agsa.report import words
from agsa.report.content import Block, ClaimsTable, Code, Column, Name, Section, Table, Text
from agsa.study.kind import Study
from agsa.study.store import read_meta


def claims(db: Database) -> Section:
    judged = db.table("claims")
    if judged.is_empty():
        return Section("published-claims", "", [])
    counts = judged["verdict"].value_counts().sort("count", "verdict", descending=True)
    tally = words.listed(f"{amount} {verdict}" for verdict, amount in counts.iter_rows())
    source = judged["source"][0]
    return Section(
        "published-claims",
        "Which claims hold",
        [
            Text(f"{words.count(len(judged), 'claim')} from {source}: ", tally, "."),
            ClaimsTable(
                name="claims",
                title=f"Claims of {source}",
                caption="A claim is reproduced if every part of its rule holds in the runs, "
                "partly if some do, and not reproduced if none does.",
                data=judged,
                columns={
                    name: name.capitalize()
                    for name in ("id", "statement", "published", "measured", "verdict")
                },
            ),
        ],
    )


def left_out(db: Database, study: Study) -> Section:
    """Combinations that could not run."""
    blocks: list[Block] = []
    if db.has("skipped"):
        policy = quoted(study.subject)
        skipped = db.frame(
            f"SELECT {policy} AS policy, reason, count(*) AS scenarios, min(scenario) AS example"
            " FROM skipped GROUP BY ALL ORDER BY ALL"
        )
        blocks.append(
            Table(
                name="skipped",
                title="Combinations that did not run",
                caption="Each is absent from its scenario's comparisons.",
                data=skipped.with_columns(pl.col("reason").str.strip_chars()),
                columns={
                    "policy": Column(study.subject.capitalize(), code=True),
                    "reason": "Why",
                    "scenarios": "Scenarios",
                    "example": "For example",
                },
            )
        )
    return Section("left-out", "What could not run", blocks)


def reproduce(db: Database, study: Study) -> Section:
    meta = read_meta(db.connection)
    versions = ", ".join(
        f"{key.removesuffix('_version')} {value}"
        for key, value in meta.items()
        if key.endswith("_version") and key != "format_version"
    )
    written = [Code(study.file.read_text(encoding="utf-8"))] if study.file.is_file() else []
    return Section(
        "reproduce",
        "How to reproduce this",
        [
            f"Every random draw derives from seed {study.seed}, so the results do not depend on "
            "the number of cores. In the folder of the study's file, run:",
            Code(shlex.join(["agsa", "run", study.file.name])),
            *written,
            Text(
                "Every number on this page comes from ",
                Name(f"results/{study.slug}.duckdb"),
                ", whose table meta holds the study with all its defaults.",
            ),
            Text(f"Made with {versions}. Simulator code ", Name(meta["code_hash"]), "."),
        ],
    )
