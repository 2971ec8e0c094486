# Raw and processed data are DVC's outputs, so these rules declare stamps and leave the data alone.
versions = study.directives("version/data")


rule fetch:
    """Get a source from the mirror or the network. If it cannot be had, note why and go on."""
    localrule: True
    wildcard_constraints:
        key="fetch/.+",
    input:
        needs=step.needs,
        changed=step.changed,
    output:
        done=touch(step.done),
    log:
        step.log,
    params:
        step=step.name,
    threads: step.threads
    resources:
        mem_mb=step.mem_mb,
        runtime=step.runtime,
    priority: step.priority
    shell:
        RUN


rule prepare:
    """Turn raw files into the data sets of a source."""
    wildcard_constraints:
        key="prepare/.+",
    input:
        needs=step.needs,
        changed=step.changed,
    output:
        done=touch(step.done),
    log:
        step.log,
    params:
        step=step.name,
    threads: step.threads
    resources:
        mem_mb=step.mem_mb,
        runtime=step.runtime,
    priority: step.priority
    shell:
        RUN


rule version:
    """Record the prepared data in DVC."""
    localrule: True
    input:
        needs=versions.needs,
        changed=versions.changed,
    output:
        done=touch(versions.done),
    log:
        versions.log,
    params:
        step=versions.name,
    threads: versions.threads
    resources:
        mem_mb=versions.mem_mb,
        runtime=versions.runtime,
    shell:
        RUN
