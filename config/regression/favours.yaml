kind: community
replications: 2
policies: [no_incentive, difference, clamped, log_bonus]
turns:
  peers: 20
  demand: [4, 30]
  donation_spread: 0.5
  identity_changers: 0.5
  turns: 200
