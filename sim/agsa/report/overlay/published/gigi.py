"""The gallery of Paredes (2008): Figuras 15–28 and Tabela 5. Then what it left open."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from agsa.analysis.claims import NOT_REPRODUCED, PARTLY, REPRODUCED, MissingRuns
from agsa.analysis.comparisons import BETTER, WORSE
from agsa.analysis.database import Database
from agsa.analysis.overlay.frames import means, only, ratios, span
from agsa.analysis.overlay.gigi_runs import (
    NEIGHBOURS,
    PROXIMITY_ONLY,
    RESOURCES_ONLY,
    TABLE_5,
    Runs,
    served_by_gridlets,
)
from agsa.report import charts, words
from agsa.report.comparison import RATIO_COLUMNS
from agsa.report.content import FINDINGS, Block, Column, Figure, Link, Name, Section, Table, Text
from agsa.report.overlay.published._gallery import available
from agsa.study.kind import Study

_OUTCOMES = {REPRODUCED: "held", PARTLY: "held in part", NOT_REPRODUCED: "did not hold"}
_LABELS = {
    "mean_hops": "Mean hops",
    "total_s": "Total time (s)",
    "mean_retries": "Mean retries to collect a result",
    "completion_s": "Mean completion time (s)",
    "messages": "Messages",
    "gridlets": "Gridlets submitted",
    "round": "Round of 700 gridlets",
    "size": "Nodes",
}


@dataclass(frozen=True)
class Experiment:
    """One of the dissertation's tests: its rows, each with the name of its `line`."""

    words: str
    x: str
    rows: Callable[[Runs], pl.DataFrame]


def _named(rows: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    return only(rows, strategy=list(names)).with_columns(
        line=pl.col("strategy").replace(names),
        order=pl.col("strategy").replace_strict(list(names), range(len(names))),
    )


def _by_requesters(runs: Runs) -> pl.DataFrame:
    noun = (
        pl.when(pl.col("requesters") == 1).then(pl.lit("requester")).otherwise(pl.lit("requesters"))
    )
    return runs.base().with_columns(line=pl.format("{} {}", "requesters", noun), order="requesters")


def _out_and_back(runs: Runs) -> pl.DataFrame:
    rounds = only(runs.rounds_of("scale"), strategy="gigi")
    peak = pl.col("round").get(pl.col("size").arg_max())
    growing = rounds.filter(pl.col("round") <= peak).with_columns(line=pl.lit("growing"), order=0)
    back = rounds.filter(pl.col("round") >= peak).with_columns(line=pl.lit("shrinking"), order=1)
    return pl.concat([growing, back])


_WEIGHTINGS = {"gigi": "40% proximity", PROXIMITY_ONLY: "proximity", RESOURCES_ONLY: "resources"}
_BASE = Experiment("by the number of requesters", "gridlets", _by_requesters)
_WEIGHTS = Experiment(
    "by the weights of the selection",
    "gridlets",
    lambda runs: _named(runs.experiment("selection"), _WEIGHTINGS),
)
_PRE_REDUCTION = Experiment(
    "with and without pre-reduction",
    "gridlets",
    lambda runs: _named(
        runs.experiment("selection"), {"gigi": "with", "gigi:pre_reduction=false": "without"}
    ),
)
_REPUTATION = Experiment(
    "with and without reputation",
    "round",
    lambda runs: _named(
        runs.rounds_of("reputation"), {"gigi": "with", "gigi:reputation=false": "without"}
    ),
)
_SCALE = Experiment("as the network grows and shrinks", "size", _out_and_back)


def _figura(number: int, test: Experiment, claim: str, *values: str) -> Callable[[Runs], Block]:
    def make(runs: Runs) -> Block:
        rows, by = test.rows(runs), ["neighbours", "order", "line", test.x]
        parts = [
            means(rows, value, by)
            .rename({value: "value"})
            .with_columns(measure=pl.lit(_LABELS[value]))
            .sort("neighbours", descending=True, maintain_order=True)
            for value in values
        ]
        plot = pl.format("Neighbours {}", "neighbours")
        plot = plot if len(values) == 1 else pl.format("{}, {}", "measure", "neighbours")
        title = _LABELS[values[0]].removesuffix(" (s)") + " and retries" * (len(values) > 1)
        return Figure(
            name=f"figura-{number}",
            title=f"Figura {number}. {title}, {test.words}",
            caption="Means over the replications, with 95% intervals."
            + " Lines that coincide hide each other." * (test is _WEIGHTS),
            claim=claim,
            data=pl.concat(parts).with_columns(plot=plot).drop("order"),
            draw=charts.lines(
                *(test.x, "value", "line"),
                xlabel=_LABELS[test.x],
                ylabel=_LABELS[values[0]]
                if len(values) == 1
                else "Seconds, or retries per gridlet",
                panel="plot",
                band=("low", "high"),
                log="y" * (test is _BASE and values[0] == "mean_hops") + "x" * (test is _SCALE),
                share_y=False,
            ),
        )

    return make


def _tabela_5(runs: Runs) -> Block:
    sources: dict[str, dict] = {"published": TABLE_5}
    sources |= {way: served_by_gridlets(runs.with_neighbours(way)) for way in NEIGHBOURS}
    rows = [
        {"source": source, "served": count + 1}
        | {str(g): float(served[g][count]) if g in served else None for g in TABLE_5}
        for source, served in sources.items()
        for count in range(3)
    ]
    return Table(
        name="tabela-5",
        title="Tabela 5. Nodes that served 1, 2 and 3 gridlets, by gridlets submitted",
        caption="Ours are means with 500 requesters, with neighbours by proximity and by id.",
        claim="G5",
        data=pl.DataFrame(rows),
        columns={"source": "Source", "served": "Served"}
        | {str(gridlets): Column(f"{gridlets:,}", ".0f") for gridlets in TABLE_5},
    )


_GALLERY = (
    _figura(15, _BASE, "G2", "mean_hops"),
    _figura(16, _BASE, "G4", "total_s"),
    _tabela_5,
    _figura(17, _BASE, "", "mean_retries"),
    _figura(18, _BASE, "", "completion_s"),
    _figura(19, _BASE, "G6", "messages"),
    _figura(20, _WEIGHTS, "G7", "mean_hops"),
    _figura(21, _WEIGHTS, "G7", "total_s"),
    _figura(22, _WEIGHTS, "G7", "mean_retries"),
    _figura(23, _PRE_REDUCTION, "G8", "mean_hops"),
    _figura(24, _PRE_REDUCTION, "G8", "messages"),
    _figura(25, _REPUTATION, "G9", "mean_hops"),
    _figura(26, _REPUTATION, "G9", "total_s"),
    _figura(27, _SCALE, "G10", "mean_hops"),
    _figura(28, _SCALE, "G10", "total_s", "mean_retries"),
)


def _changes(runs: Runs, experiment: str) -> pl.DataFrame:
    """Each other strategy of an experiment against `gigi`, in hops and in completion time."""
    rows = runs.experiment(experiment)
    others = sorted(set(rows["strategy"]) - {"gigi"})
    if not others:
        raise MissingRuns
    setting = rows.select("scenario", "neighbours", size=pl.col("submitted")).unique()
    tests = [
        ratios(rows, value, other, "gigi").with_columns(measure=pl.lit(name))
        for other in others
        for value, name in (("mean_hops", "hops"), ("completion_s", "completion time"))
    ]
    joined = pl.concat(tests).join(setting, on="scenario", maintain_order="left")
    return joined.select("a", "measure", "neighbours", "size", *RATIO_COLUMNS, "verdict")


def _effect(experiment: str, strategy: str, idea: str) -> Callable[[Runs], Block]:
    def make(runs: Runs) -> Block:
        tests = only(_changes(runs, experiment), a=strategy)
        hops, time = (tests.filter(measure=m)["ratio"] for m in ("hops", "completion time"))
        better, worse = (len(tests.filter(verdict=verdict)) for verdict in (BETTER, WORSE))
        return Text(
            *(f"{idea} (", Name(strategy), f") give {span(hops)} times the hops and "),
            f"{span(time)} times the completion time: better in {better} and worse in {worse} of "
            f"{len(tests)} tests. ",
            Link("Ratios", f"changes-{experiment}"),
        )

    return make


def _change_table(experiment: str, title: str) -> Callable[[Runs], Block]:
    return lambda runs: Table(
        name=f"changes-{experiment}",
        title=title,
        caption="Each ÷ GiGi as described. Every row is a paired test of its own, uncorrected.",
        data=_changes(runs, experiment),
        columns={"a": Column("Strategy", code=True), "measure": "Measure"}
        | {"neighbours": "Neighbours", "size": "Gridlets", **RATIO_COLUMNS, "verdict": "Verdict"},
        folded=True,
    )


_CHANGES = (
    _effect("uneven", "gigi:adaptive=true", "Weights that adapt to local scarcity"),
    _effect("scale", "gigi:forget=true", "Reputations that forget departed nodes"),
    _change_table("uneven", "Weightings, where nodes differ in size"),
    _change_table("scale", "Forgetting, as the network grows and shrinks"),
    _change_table("switches", "Mechanisms switched off"),
)


def _readings(db: Database) -> Block:
    if not db.has("readings"):
        raise MissingRuns
    readings = db.table("readings").sort(pl.col("id").str.slice(1).cast(int), maintain_order=True)
    wide = readings.pivot("assumption", index=["id", "neighbours"], values="verdict")
    return Table(
        name="readings",
        title="Verdicts by reading and assumption",
        caption="The dissertation gives neither the processing time nor the retry limit. The base "
        "case was run again with others, on fewer points and replications; G7 to G10 were not.",
        data=wide.rename({"id": "claim"}),
    )


def _findings(db: Database) -> list[Block]:
    """In place of advice: what became of the claims."""
    claims = db.table("claims")
    ids = {verdict: claims.filter(verdict=verdict)["id"].to_list() for verdict in _OUTCOMES}
    parts = [
        Text(words.listed(ids[verdict], most=10), f" {outcome}. ")
        for verdict, outcome in _OUTCOMES.items()
        if ids[verdict]
    ]
    return [Text("Of the dissertation's claims, ", *parts, Link("Why", "published-claims"))] * bool(
        parts
    )


def sections(db: Database, study: Study) -> list[Section]:
    runs = Runs.of(db)
    return [
        Section(FINDINGS, "What held", _findings(db)),
        Section("assumptions", "What the verdicts depend on", available([_readings], db)),
        Section("improvements", "Two improvements, measured", available(_CHANGES, runs), True),
        Section("gallery", "The dissertation's figures, regenerated", available(_GALLERY, runs)),
    ]
