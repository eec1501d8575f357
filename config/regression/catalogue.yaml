# The bag-of-tasks schedulers, each on related machines, shared files, a trace and a cost matrix.
kind: grid
seed: 11
replications: 2
record: false
schedulers:
  - random
  - round_robin
  - olb
  - met
  - mct
  - duplex
  - sufferage
  - "sufferage:replan_on_completion=true"
  - "minmin:replan_s=100,transfers=true"
  - xsufferage
  - dfpltf
  - storage_affinity
  - late
  - matchmaker
  - adaptive
  - "optimise:iterations=20000"
platforms: {sites: 3, machines_per_site: 4, mips: {low: 500, high: 5000}, link_mbps: 10}
sweeps:
  - workloads: {tasks: 50, size: medium}
  - workloads:
      - {name: arrivals, tasks: 40, size: medium, offered_load: 1.2}
      - generator: groups
        groups: 3
        tasks_per_group: 12
        size: medium
        shared_file_bytes: {low: 10000000, high: 100000000}
    conditions:
      name: unsteady
      load: {period_s: 200}
      failures: {mean_up_s: 5000, mean_down_s: 300}
      stragglers: {probability: 0.1}
      size_error: 0.3
  - workloads: {generator: costs, tasks: 40, machines: 12}
