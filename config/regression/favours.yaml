kind: community
replications: 2
policies: [no_incentive, difference, clamped, log_bonus]
turns:
  peers: 20
  demand: [4, 30]
  donation_spread: 0.5
  identity_changers: 0.5
  turns: 200
sites:
  sites: 3
  machines: 3
  my_machines: 2
  load: 0.7
  free_riding_sites: 2
  identity_changers: 0.5
  broker: [wq, wqr]
  bags: 5
  tasks: 8
