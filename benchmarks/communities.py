"""CPU time of the community simulators, from small runs to large ones. Prints a table."""

import importlib
import time

from agsa.study.load import parse_study

CASES = [
    ("turns", "clamped", {"peers": 100, "demand": 90}),
    ("turns", "clamped", {"peers": 10_000, "demand": 90}),
    ("turns", "clamped", {"peers": 10_000, "demand": 1, "ask_probability": 0.9}),
    ("turns", "difference", {"peers": 10_000, "demand": 1}),
    ("sites", "clamped", {"sites": 10}),
    ("sites", "clamped", {"sites": 1000, "load": 0.9}),
    ("rings", "bampo", {"nodes": 8}),
    ("rings", "bampo", {"nodes": 1000, "applications": 10_000, "gap_s": 2, "failures": 10}),
]

for model, policy, settings in CASES:
    content = {"kind": "community", "replications": 1, "policies": policy, model: settings}
    (shard,) = parse_study(content).shards()
    module = importlib.import_module(shard.module)
    module.warm([shard])
    began = time.process_time()
    list(module.simulate(shard, []))
    print(f"{time.process_time() - began:8.3f} s  {model}  {policy}  {settings}", flush=True)
