"""The grid simulator: a broker hands tasks to machines, which are grouped in sites."""
