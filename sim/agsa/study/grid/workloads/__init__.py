"""Sources of workloads, one a file. `registry` names them."""
