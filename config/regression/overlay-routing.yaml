kind: overlay
replications: 2
overlays: [pastry, chord, can]
routing:
  - nodes: 150
    lookups: 500
    network: [plane, sphere]
    joined_share: 0.5
    failed_share: 0.2
    repaired: [false, true]
