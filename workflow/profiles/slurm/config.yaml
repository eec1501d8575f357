# See docs/cluster.md. Add your site's slurm_partition and slurm_account under default-resources.
executor: slurm
jobs: 100
latency-wait: 60
default-resources:
  mem_mb: 2000
  runtime: 30  # minutes
set-resources:
  warm: {mem_mb: 2000, runtime: 20}
  generate: {mem_mb: 4000, runtime: 30}
  simulate: {mem_mb: 4000, runtime: 60}
  load: {mem_mb: 4000, runtime: 60}
  draw: {mem_mb: 4000, runtime: 30}
  figure: {mem_mb: 4000, runtime: 10}
  measure: {mem_mb: 2000, runtime: 20}
