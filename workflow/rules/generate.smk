rule generate:
    """Workloads that several shards share."""
    output:
        f"{WORK}/generated/{{key}}/manifest.json",
    log:
        f"{WORK}/logs/{{key}}.log",
    priority: urgency(1)
    conda:
        ENVIRONMENT
    params:
        job=job("generate"),
        label=shard_label,
    message:
        "{wildcards.study}: prepare {params.label}"
    shell:
        "{params.job:q} >{log:q} 2>&1"
