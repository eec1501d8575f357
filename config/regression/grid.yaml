# Every mechanism of the grid model, on a few small runs.
kind: grid
seed: 7
replications: 3
schedulers: [wq, "wqr:copies=[2,3]", maxmin, minmin]
sweeps:
  - platforms: [homogeneous, heterogeneous]
    workloads: {tasks: [10, 60], size: small, files: large}
  - platforms:
      name: policies
      sites: 3
      machines_per_site: {low: 2, high: 4}
      mips: {low: 500, high: 5000}
      link_mbps: {low: 10, high: 100}
      latency_s: 0.05
      policy: [obey, space_shared, time_shared]
    workloads:
      - name: arrivals
        tasks: 40
        runtime_s: {distribution: pareto, mean: 100, shape: 2}
        files: medium
        offered_load: 0.9
      - generator: groups
        groups: 3
        tasks_per_group: {low: 5, high: 15}
        runtime_s: {distribution: lognormal, mean: 100, cv: 1}
        shared_file_bytes: 100000000
  - platforms: heterogeneous
    workloads: {tasks: 60, size: small, files: medium}
    conditions:
      - {name: load, load: {period_s: 30}, refresh_s: 60, contention: false}
      - name: failures
        failures: {mean_up_s: 200, mean_down_s: 40}
        checkpoints: [none, {interval_s: 20, cost_s: 1}]
      - {name: surprises, stragglers: {probability: 0.2}, size_error: 0.5, speed_error: 0.3}
  - workloads: {generator: costs, tasks: 30, machines: 4, consistency: semi_consistent}
