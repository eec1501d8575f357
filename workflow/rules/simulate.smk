rule warm:
    """Check the policies of new shards and compile what they share, once."""
    output:
        f"{WORK}/warmed/{{key}}",
    log:
        f"{WORK}/logs/warm.{{key}}.log",
    priority: urgency(2)
    conda:
        ENVIRONMENT
    params:
        job=job("warm"),
    message:
        "{wildcards.study}: check and compile"
    shell:
        "{params.job:q} >{log:q} 2>&1"


rule simulate:
    """A shard. Its key is a hash of its configuration, code and input files."""
    input:
        ancient(lambda wildcards: plan_of(wildcards).prerequisites(wildcards.key)),
    output:
        f"{WORK}/shards/{{key}}/manifest.json",
    log:
        f"{WORK}/logs/{{key}}.log",
    priority: urgency(0)
    conda:
        ENVIRONMENT
    params:
        job=job("simulate"),
        label=shard_label,
    message:
        "{wildcards.study}: simulate {params.label}"
    shell:
        "{params.job:q} >{log:q} 2>&1"
