# yaml-language-server: $schema=study.schema.json
kind: grid
title: My rule against the classics
seed: 1
replications: 30

# `agsa list` shows the built-in schedulers. A file beside this one is a plug-in.
schedulers: [wq, wqr, minmin, my_rule.py]
focus: my_rule.py

# Each list is an axis: these make 2 × 2 × 2 = 8 scenarios.
platforms: [homogeneous, heterogeneous]
workloads:
  - tasks: [25, 100]
    size: [small, large]
    files: medium
