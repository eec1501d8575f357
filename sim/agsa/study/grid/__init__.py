"""The `grid` kind of study: schedulers compared on workloads, platforms and conditions."""
