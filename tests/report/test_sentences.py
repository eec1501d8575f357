"""What the report says, on studies whose right answer is known."""

import polars as pl
import pytest

from agsa.report import words
from agsa.report.build import sections
from agsa.report.comparison_charts import unseparated
from agsa.report.content import Bullets, Exhibit, Note, Text
from agsa.report.grid.authors import sweeps
from made_up_study import made_up

SWEEP = {"platform": ["even", "uneven"], "tasks": [10, 25, 100, 200]}


def prose(block):
    if isinstance(block, Note):
        return f"{block.title}: {prose(block.text)}"
    if isinstance(block, Bullets):
        return " ".join(map(str, block.items))
    return str(block) if isinstance(block, str | Text) else ""


def said(made, section="answer"):
    (chosen,) = (one for one in sections(*made) if one.name == section)
    return " ".join(map(prose, chosen.blocks))


def test_one_winner_everywhere_with_its_lead_and_its_cost():
    text = said(
        made_up(["wq", "wqr"], SWEEP, lambda name, _: 0.8 if name == "wqr" else 1, noise=1e-4)
    )
    assert text.startswith("Use wqr. It is the best or as good in all 8 scenarios.")
    assert "20% below that of wq (better in 8)" in text
    assert "25% of the useful work, or 2 core-hours a run" in text


def test_each_winner_is_given_its_region():
    def factor(name, point):
        wins = point["platform"] == "uneven" and point["tasks"] <= 100
        return 1 if name == "wq" else 0.5 if wins else 1.25

    text = said(made_up(["wq", "wqr"], SWEEP, factor, noise=1e-4))
    assert text.startswith("No scheduler is best everywhere.")
    assert "Use wqr in 3 scenarios, where platform is uneven and tasks is at most 100." in text
    assert "Use wq in 5 scenarios, where platform is even, or where tasks is 200." in text
    assert "50% lower than with the next best (wq)" in text


def test_noise_is_not_called_equality():
    text = said(made_up(["wq", "wqr"], noise=0.3))
    assert text.startswith("The data do not decide")
    assert "inconclusive" in text
    assert "equivalent" not in text


def test_equivalence_is_said_with_the_margin():
    text = said(made_up(["wq", "wqr"], noise=0.001, margin=0.02))
    assert text.startswith("These schedulers are equivalent, to within 2% of makespan. Take wq")


def test_schedulers_that_never_meet_are_not_called_equivalent():
    def part(tables):
        own = (pl.col("scenario") == "tasks=1") == (pl.col("scheduler") == "wq")
        tables.update({name: tables[name].filter(own) for name in ("runs", "site_runs")})

    text = said(made_up(["wq", "wqr"], {"tasks": [1, 2]}, change=part))
    assert text.startswith("No two schedulers could run the same scenario")


def test_of_two_equal_schedulers_the_blind_one_is_recommended():
    made = made_up(["maxmin", "wq", "olb"], factor=lambda name, _: 1 + (name == "olb"), noise=0)
    assert said(made).startswith("Use wq.")


def test_too_few_replications_recommend_nothing():
    text = said(made_up(["wq", "wqr"], SWEEP, lambda name, _: len(name) ** 3, replications=3))
    assert "Use " not in text
    assert "at least 6 replications" in text


def test_trifling_leads_do_not_outweigh_a_large_one():
    def factor(name, point):
        return {"maxmin": 1, "wqr": 1.502, "wq": 9 if point["tasks"] == 10 else 1.5}[name]

    text = said(made_up(["wq", "wqr", "maxmin"], SWEEP, factor, noise=1e-4))
    assert "maxmin needs to know sizes and speeds. Without estimates, wqr does best." in text


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        ("mean_response_s", "mean response time is 75% below"),
        ("wasted_fraction", "waste is 100% below"),
    ],
)
def test_another_objective_drives_the_recommendation(objective, expected):
    def change(tables):
        tables["scenarios"] = tables["scenarios"].with_columns(objective=pl.lit(objective))
        response = pl.when(scheduler="wq").then(1.0).otherwise(4.0)
        tables["runs"] = tables["runs"].with_columns(mean_response_s=response)

    text = said(made_up(["wq", "wqr"], SWEEP, lambda name, _: 1 / len(name), change=change))
    assert text.startswith("Use wq.")
    assert expected in text


def test_assumptions_and_omissions_stand_beside_the_answer():
    def change(tables):
        notes = [
            ("assumption", "tasks=1", "No machine fails."),
            ("reader", "a.swf", "3 jobs left out."),
        ]
        tables["notes"] = pl.DataFrame(notes, ["topic", "subject", "text"], orient="row")
        unfit = {"scenario": "tasks=2", "scheduler": "maxmin"}
        tables["skipped"] = pl.DataFrame(unfit | {"reason": "It cannot."})
        tables.update({name: tables[name].remove(**unfit) for name in ("runs", "site_runs")})

    made = made_up(
        ["wq", "maxmin"], {"tasks": [1, 2]}, lambda name, _: 1 / len(name), change=change
    )
    text = said(made)
    assert "No machine fails (in 1 of 2 scenarios)." in text
    assert "a.swf: 3 jobs left out." in text
    assert "maxmin could not run some scenarios." in text
    assert not text.startswith("Use maxmin.")
    assert "skipped" in [
        b.name for s in sections(*made) for b in s.blocks if isinstance(b, Exhibit)
    ]


def test_break_even_is_in_the_answer_in_core_hours():
    def factor(name, point):
        return 1.125 if name == "wqr" else 1 + 2.5 * point["stragglers_probability"]

    text = said(
        made_up(["wq", "wqr"], {"stragglers_probability": [0, 0.01, 0.1, 0.3]}, factor, noise=1e-4)
    )
    assert (
        "Replication pays once the chance of a straggler reaches 0.1. "
        "There wqr lowers makespan by 10%, for 2 extra core-hours a run."
    ) in text


def test_focus_is_tallied_against_the_rest():
    made = made_up(["a", "bb.py", "ccccccccc"], SWEEP, lambda name, _: len(name), focus="bb.py")
    assert "bb.py is better in 8 and worse in 8." in said(made, "focus")


def test_a_parameter_is_swept_in_numeric_order():
    schedulers = made_up(["wq", "wqr", "wqr:copies=10", "wqr:copies=3"])[0].table("schedulers")
    assert sweeps(schedulers)["setting"].to_list() == ["default", "3", "10"]


def test_a_bar_joins_only_those_of_which_no_pair_differs():
    apart = pl.DataFrame({"a": ["a", "a", "b", "c"], "b": ["c", "d", "d", "d"], "p": 0.01})
    assert unseparated(list("abcd"), apart) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234.5678, "1,235"),
        (99.96, "100"),
        (1.5, "1.50"),
        (0.0, "0"),
        (None, "–"),
        (1e-7, "1.00e-07"),
    ],
)
def test_numbers(value, text):
    assert words.number(value) == text
