kind: community
replications: 3
policies:
  - bampo
  - bampo:locks=queue,placement=most_memory,restart=affected,speeds=learnt
rings:
  nodes: 6
  cpus: [1, 2]
  declaration_error: 0.5
  joins: 2
  leaves: 2
  failures: [0, 2]
  applications: 6
  gap_s: 40
  processes: 3
  size_spread: 0.5
  objects: 2
  rounds: 5
  locked_share: 0.3
