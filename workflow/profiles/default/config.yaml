logger: agsa  # a line a job, and errors as their message; `--workflow-profile none` shows all
scheduler: greedy
rerun-triggers: [mtime, input]  # file names hold a hash of the code and the configuration
ignore-incomplete: true  # outputs are renamed into place whole
nolock: true  # the workflow takes its own lock, which a killed run cannot leave behind
