import itertools

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from agsa.analysis.axes import axes, heartland, regions

POINTS = list(itertools.product(["even", "uneven"], [10, 25, 100], [None, 0.5]))
SCENARIOS = pl.DataFrame(POINTS, ["platform", "tasks", "error"], orient="row").with_columns(
    scenario=pl.int_range(pl.len()).cast(str), position=pl.int_range(pl.len()), workload=pl.lit("w")
)


def test_axes_are_the_columns_that_vary():
    assert axes(SCENARIOS) == {"platform": [], "tasks": [], "error": []}


def test_columns_that_move_in_step_are_one_axis():
    scenarios = SCENARIOS.with_columns(bytes=1000 - pl.col("tasks"), few=pl.col("tasks") < 50)
    assert axes(scenarios) == {"platform": [], "tasks": ["bytes"], "error": [], "few": []}


def test_a_heartland_is_a_simple_region_with_its_count_of_exceptions():
    small = SCENARIOS.filter(pl.col("tasks") <= 25)["scenario"].to_list()
    assert heartland(SCENARIOS, small[1:]) == ({"tasks": [10, 25]}, 7, 8)


def test_a_box_is_named_by_the_axes_that_it_restricts():
    members = SCENARIOS.filter(pl.col("tasks") <= 25, platform="uneven")["scenario"]
    assert regions(SCENARIOS, members) == [{"platform": ["uneven"], "tasks": [10, 25]}]


@settings(max_examples=60)
@given(st.sets(st.sampled_from(SCENARIOS["scenario"].to_list()), min_size=1))
def test_regions_and_heartlands_hold_what_they_say(members):
    def within(*found):
        return {
            row["scenario"]
            for row in SCENARIOS.iter_rows(named=True)
            if any(all(row[axis] in own for axis, own in region.items()) for region in found)
        }

    assert within(*regions(SCENARIOS, members, most=len(members))) == members
    assert within(*regions(SCENARIOS, members)) in (members, set())
    region, held, size = heartland(SCENARIOS, members)
    assert (held, size) == (len(within(region) & members), len(within(region)))
