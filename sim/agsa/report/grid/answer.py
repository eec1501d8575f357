"""The opening of the report: which scheduler to use where, by how much, and at what cost."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from agsa.analysis.comparisons import EQUIVALENT, INCONCLUSIVE, VERDICTS, WORSE, both_ways
from agsa.analysis.grid.recommendation import TIED, UNDECIDED
from agsa.analysis.ranking import BEST
from agsa.report import words
from agsa.report.comparison import RATIO_COLUMNS, too_few
from agsa.report.content import (
    Block,
    Bullets,
    Column,
    Figure,
    Link,
    Name,
    Section,
    Strong,
    Table,
    Text,
)
from agsa.report.field import Field
from agsa.report.grid import inputs, replication, winners_map

_MOST_ADVICE = 4


def section(field: Field) -> Section:
    if len(field.policies) == 1:
        return Section("answer", "The answer", [_alone(field), *inputs.caveats(field)])
    picks = field.table("recommendations")
    advice = []
    if picks["next_best"].count():  # with no scheduler shown worse, the lead says all there is
        advice = [*_advice(field, picks), *_slight(field, picks), *_undecided(field, picks)]
        advice += _blind(field, picks)
    advice += replication.headlines(field)
    blocks: list[Block] = [_lead(field, picks), *([Bullets(advice)] if advice else [])]
    blocks += [*too_few(field), *inputs.caveats(field)]
    if len(picks) > 1:
        blocks.append(
            Figure(
                name="winners",
                title="Which scheduler to use where",
                caption="A cell is a scenario. Among equivalent schedulers it shows the least "
                "wasteful. In a pale cell it leads, but is not set apart from every rival.",
                data=field.scenarios.join(
                    picks.select("scenario", "scheduler", "status"), on="scenario", how="left"
                ),
                draw=partial(winners_map.draw, field),
            )
        )
    blocks.append(
        Table(
            name="recommendations",
            title="The recommendation for each scenario",
            caption=f"The ratio is its {field.measure} ÷ that of the best scheduler that it "
            "beats. Clear: it beats all others. Tied: the others are equivalent or worse.",
            data=picks,
            columns={"scenario": "Scenario", "scheduler": Column("Use", code=True)}
            | {"status": "Lead", "next_best": Column("Next best", code=True)}
            | RATIO_COLUMNS
            | {"wasted_fraction": Column("Waste", words.percent)},
            folded=True,
        )
    )
    return Section("answer", "The answer", blocks)


def _alone(field: Field) -> Text:
    profile = field.db.table("profiles").row(0, named=True)
    values = words.span(field.db.table("scores")["value"])
    bound = profile["ratio_to_bound"]
    return Text(
        *("Only ", Name(field.policies[0]), " ran, so there is nothing to compare. "),
        f"Its {field.measure} is {values} {field.unit}".rstrip() + ". ",
        f"A run typically takes {bound:.2f} times the lower bound. " if bound else "",
        f"It {_waste(field.db.table('metrics'))}. ",
        Link("Metrics", "agsa-metrics"),
    )


def _lead(field: Field, picks: pl.DataFrame) -> Text:
    """The one thing to remember."""
    decided, total = picks.filter(pl.col("status") != UNDECIDED), len(picks)
    standings = field.db.table("standings")
    if (standings["standing"] != WORSE).all():
        return _no_loser(field, picks)
    beaten = standings.filter(pl.col("standing") == WORSE)["scheduler"]
    alone = decided["scheduler"].unique().to_list()
    first = alone[0] if len(alone) == 1 and len(decided) == total else field.policies[0]
    own = standings.filter(pl.col("scheduler") == first)
    on_top = own["standing"].is_in([BEST, EQUIVALENT]).sum()
    if first in beaten or len(own) < total or (on_top < total and _loses(field, first)):
        opening = Text(
            Strong("No scheduler is best everywhere."), " ", Name(first), " does best overall"
        )
        opening = Text(
            opening, f", and is the best or as good in {on_top:,} of {total:,} scenarios. "
        )
    elif (picks["scheduler"] == first).all() and len(decided) == total:
        everywhere = f" It is the best or as good in all {total:,} scenarios." * (total > 1)
        opening = Text(Strong("Use "), Name(first), Strong("."), everywhere, " ")
    else:
        scope = f" in any of the {total:,} scenarios" * (total > 1)
        opening = Text(Name(first), Strong(" is the safe choice:"), f" none beats it{scope}. ")
    rivals = [name for name in field.policies if name != first]
    baseline = field.foil if field.foil in rivals else rivals[-1]
    return Text(
        opening,
        _against(field, first, *dict.fromkeys([rivals[0], baseline])),
        _cost(field, field.db.table("metrics").filter(scheduler=first)),
        Link("Ratios", "ratios"),
    )


def _loses(field: Field, scheduler: str) -> bool:
    """Whether any test shows it worse than any rival, be that the best or not."""
    tables = filter(field.db.has, ("comparisons", "focus_comparisons"))
    return any(len(both_ways(field.db.table(t)).filter(a=scheduler, verdict=WORSE)) for t in tables)


def _no_loser(field: Field, picks: pl.DataFrame) -> Text:
    """The lead of a study in which no scheduler is shown to be worse than the best."""
    if not field.db.has("comparisons"):
        return Text(
            Strong("No two schedulers could run the same scenario,"), " so none is compared."
        )
    if UNDECIDED in picks["status"]:
        first, *_, last = field.policies
        scope = " in any one scenario" * (len(picks) > 1)
        verdict = Strong(f"The data do not decide between these schedulers{scope}.")
        return Text(
            verdict, " None measures better than ", Name(first), ". ", _against(field, first, last)
        )
    margin, cheapest = words.margin(field.study.margin), _commonest(picks["scheduler"])[0]
    return Text(
        Strong(f"These schedulers are equivalent, to within {margin} of {field.measure}."),
        *(" Take ", Name(cheapest), f", which {_waste(picks.filter(scheduler=cheapest))}."),
    )


def _against(field: Field, scheduler: str, *rivals: str) -> Text:
    """A sentence on one scheduler against others, over all scenarios."""
    pairs = {row["b"]: row for row in field.overall.filter(a=scheduler).iter_rows(named=True)}
    effects = [_effect(field, pairs[rival]) for rival in rivals if rival in pairs]
    opening = "Over the scenarios its" if len(field.scenarios) > 1 else "Its"
    return (
        Text(f"{opening} {field.measure} is ", words.listed(effects), ". ") if effects else Text()
    )


def _effect(field: Field, pair: dict[str, Any]) -> Text:
    """A ratio in words, with its verdicts by scenario or, if there is but one, its interval."""
    verdicts = both_ways(
        field.db.frame(
            "FROM comparisons WHERE a IN (?, ?) AND b IN (?, ?)", *[pair["a"], pair["b"]] * 2
        )
    ).filter(a=pair["a"])["verdict"]
    if (verdicts == EQUIVALENT).all():
        return Text("equivalent to that of ", Name(pair["b"]))
    if len(verdicts) > 1:
        counts = {verdict: (verdicts == verdict).sum() for verdict in VERDICTS}
        remarks = [f"{verdict} in {count:,}" for verdict, count in counts.items() if count]
    else:
        remarks = [
            words.interval(pair["low"], pair["high"]),
            INCONCLUSIVE * (INCONCLUSIVE in verdicts),
        ]
    aside = ", ".join(filter(None, remarks))
    size = "the same as" if pair["ratio"] == 1 else words.change(pair["ratio"])
    return Text(size, " that of ", Name(pair["b"]), f" ({aside})" * bool(aside))


def _advice(field: Field, picks: pl.DataFrame) -> Iterator[Text]:
    """For each scheduler that is recommended somewhere: where, its lead, and its cost."""
    decided = picks.filter(pl.col("status") != UNDECIDED)
    groups = sorted(decided.partition_by("scheduler"), key=len, reverse=True)
    if [len(group) for group in groups] == [len(picks)]:
        return  # the lead has said it all
    for group in groups[:_MOST_ADVICE]:
        scheduler, members = group["scheduler"][0], group["scenario"].to_list()
        ahead, peers = group.drop_nulls("ratio"), _peers(field, members, EQUIVALENT, scheduler)
        lead = Text()
        if len(ahead):
            gain = words.span(1 - ahead["ratio"], words.percent)
            rivals = words.names(_commonest(ahead["next_best"]), "or", 3)
            lead = Text(
                f"Its {field.measure} is {gain} lower than with the next best (", rivals, "). "
            )
        if peers:
            tied = group.filter(status=TIED)
            scope = "" if len(tied) == len(group) else f"In {len(tied):,} of them "
            lead = Text(
                lead,
                f"{scope}it".capitalize(),
                " is equivalent to ",
                words.names(peers, "or", 4),
                ". ",
            )
        yield Text(
            *(Strong("Use "), Name(scheduler), " ", field.where(members)),
            ". ",
            *(lead, _cost(field, group), Link("Evidence", "recommendations")),
        )
    if rest := groups[_MOST_ADVICE:]:
        others = words.names(group["scheduler"][0] for group in rest)
        amount = words.count(sum(map(len, rest)), "more scenario")
        yield Text(f"In {amount}, use ", others, ". ", Link("Where", "recommendations"))


def _slight(field: Field, picks: pl.DataFrame) -> Iterator[Text]:
    """Leads that are significant and measure less than the margin, yet may exceed it."""
    margin = field.study.margin
    slight = picks.filter(pl.col("status") != UNDECIDED, pl.col("ratio") > 1 / (1 + margin))
    if len(slight):
        yield Text(
            f"In {words.count(len(slight), 'scenario')} the lead is real but ",
            Strong("may be too small to matter:"),
            f" it measures less than the {words.margin(margin)} margin of equivalence, and only "
            "its interval reaches beyond. ",
            Link("Evidence", "recommendations"),
        )


def _undecided(field: Field, picks: pl.DataFrame) -> Iterator[Text]:
    members = picks.filter(status=UNDECIDED)["scenario"].to_list()
    if not members:
        return
    close = field.db.table("standings").filter(
        pl.col("scenario").is_in(members), standing=INCONCLUSIVE
    )
    gaps = close["ratio"].drop_nulls()
    furthest = gaps.to_numpy().max(initial=1)
    yield Text(
        *(Strong("The data do not decide"), " the first place ", field.where(members)),
        *(". The contenders are ", words.names(_peers(field, members, INCONCLUSIVE))),
        f", whose measured {field.measure} is within {words.percent(furthest - 1)} of the best"
        * bool(furthest < 2),
        *(". More replications would narrow the intervals. ", Link("Evidence", "standings")),
    )


def _blind(field: Field, picks: pl.DataFrame) -> Iterator[Text]:
    """What to use without estimates, if the leader needs them."""
    knows = dict(field.db.frame("SELECT scheduler, knows FROM schedulers").iter_rows())
    first, blind = field.policies[0], [name for name in field.policies if not knows[name]]
    if blind and knows[first] and first in picks["scheduler"]:
        cost = _cost(field, field.db.table("metrics").filter(scheduler=blind[0]))
        yield Text(
            *(Name(first), f" needs to know {words.listed(knows[first].split(', '))}. "),
            *(Strong("Without estimates,"), " ", Name(blind[0]), " does best. "),
            _against(field, blind[0], first, *(name for name in blind[1:] if name == "wq")),
            *(cost, Link("Evidence", "standings")),
        )


def _peers(field: Field, scenarios: list[str], standing: str, but: str = "") -> list[str]:
    """The schedulers that have this standing, or are the best, in these scenarios."""
    rows = field.db.table("standings").filter(
        pl.col("scenario").is_in(scenarios),
        pl.col("standing").is_in([standing, BEST]),
        pl.col("scheduler") != but,
    )
    return _commonest(rows["scheduler"])


def _commonest(names: pl.Series) -> list[str]:
    counts = names.value_counts().sort(-pl.col("count").cast(pl.Int64), names.name)
    return counts[names.name].to_list()


def _cost(field: Field, rows: pl.DataFrame) -> str:
    """A sentence on waste, unless the study has none."""
    return f"It {_waste(rows)}. " * field.db.value("SELECT max(wasted_fraction) > 0 FROM metrics")


def _waste(rows: pl.DataFrame) -> str:
    share, hours = (rows[name].to_numpy().mean() for name in ("wasted_fraction", "wasted_core_h"))
    if share == 0:
        return "wastes no work"
    return (
        f"throws away work equal to {words.percent(share)} of the useful work, "
        f"or {words.rough(hours)} core-hours a run"
    )
