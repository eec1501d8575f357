"""Runs in SAGA's own environment: a problem as JSON in, CPU seconds and the makespan out."""

import json
import logging
import sys
import time
from itertools import combinations

import saga.schedulers

logging.disable(logging.WARNING)  # that it gives the graph one source and one sink
problem = json.load(sys.stdin)
machines = [(f"m{number}", speed) for number, speed in enumerate(problem["speeds"])]
links = [(a, b, problem["bytes_per_s"]) for (a, _), (b, _) in combinations(machines, 2)]
network = saga.Network.create(machines, links)
graph = saga.TaskGraph.create(
    [(f"t{number}", size) for number, size in enumerate(problem["sizes"])],
    [(f"t{parent}", f"t{child}", size) for parent, child, size in problem["edges"]],
)
scheduler = getattr(saga.schedulers, problem["scheduler"])()
began = time.process_time()
schedule = scheduler.schedule(network, graph)
print(json.dumps([time.process_time() - began, schedule.makespan]))
