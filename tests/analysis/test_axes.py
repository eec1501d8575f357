import itertools

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from agsa.analysis.axes import axes, regions

POINTS = list(itertools.product(["even", "uneven"], [10, 25, 100], [None, 0.5]))
SCENARIOS = pl.DataFrame(POINTS, ["platform", "tasks", "error"], orient="row").with_columns(
    scenario=pl.int_range(pl.len()).cast(str), position=pl.int_range(pl.len()), workload=pl.lit("w")
)


def test_axes_are_the_columns_that_vary():
    assert axes(SCENARIOS) == ["platform", "tasks", "error"]


def test_a_box_is_named_by_the_axes_that_it_restricts():
    members = SCENARIOS.filter(pl.col("tasks") <= 25, platform="uneven")["scenario"]
    assert regions(SCENARIOS, members) == ([{"platform": ["uneven"], "tasks": [10, 25]}], [])


@settings(max_examples=60)
@given(st.sets(st.sampled_from(SCENARIOS["scenario"].to_list()), min_size=1))
def test_regions_and_the_rest_make_up_exactly_the_members(members):
    found, left = regions(SCENARIOS, members)
    covered = {
        row["scenario"]
        for row in SCENARIOS.iter_rows(named=True)
        if any(all(row[axis] in own for axis, own in region.items()) for region in found)
    }
    assert covered
    assert covered | set(left) == members
    assert covered.isdisjoint(left)
