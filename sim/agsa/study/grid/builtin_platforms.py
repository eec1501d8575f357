"""The two platforms of Rodamilans (2009), as described there. Light to import."""

import numpy as np

from agsa.grid.model import Platform, Site

BROKER_MBPS = 100.0

# The MIPS of each site's machines.
BUILT_IN: dict[str, dict[str, list[float]]] = {
    "homogeneous": {site: [1330] * 6 for site in ("8", "12", "16", "20", "24", "28")},
    "heterogeneous": {
        "8": [1000, 500],
        "12": [1000, 10_000, 3000],
        "16": [20_000],
        "20": [500, 10_000, 5000],
    },
}


def builtin_platform(name: str) -> Platform:
    speeds = BUILT_IN[name]
    return Platform(
        sites=[Site(site) for site in speeds],
        site=np.repeat(np.arange(len(speeds)), [len(own) for own in speeds.values()]),
        mips=np.concatenate(list(speeds.values()), dtype=np.float64),
        broker_mbps=BROKER_MBPS,
    ).interleaved()
