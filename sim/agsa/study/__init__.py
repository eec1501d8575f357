"""Studies: configuration, sharding and the results store."""
