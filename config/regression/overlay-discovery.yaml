kind: overlay
replications: 2
strategies:
  - gigi
  - gigi:adaptive=true,forget=true,durations=false,lists_per_gridlet=true
  - flooding:ttl=2
  - expanding_ring:ttl=2
  - random_walk
  - advertisement:ttl=2
  - rendezvous:points=3
  - central:rate_per_s=100
workloads:
  - overlay: ["pastry:neighbours=8", power_law]
    nodes: 60
    resize: [80, 50]
    requesters: 5
    gridlets: 60
    cost: mixed
    capacity: 10
    capacity_spread: 0.3
    load: 0.9
    session_s: 30
    churn_s: 10
    retries: 10
