# From predictions to the report. Nothing here can make a model train again.
collection = study.directives("collect/results")
drawing = study.directives("figures/all")
page = study.directives("report/page")


rule analyse:
    """Metrics, verdicts and figure data of one half."""
    wildcard_constraints:
        key="analyse/.+",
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


rule collect:
    """Merge the halves and record the provenance."""
    localrule: True
    input:
        needs=collection.needs,
        changed=collection.changed,
    output:
        done=touch(collection.done),
        metrics=f"{RESULTS}/metrics.csv",
        claims=f"{RESULTS}/claims.csv",
        provenance=f"{RESULTS}/provenance.json",
    log:
        collection.log,
    params:
        step=collection.name,
    threads: collection.threads
    resources:
        mem_mb=collection.mem_mb,
        runtime=collection.runtime,
    shell:
        RUN


rule figures:
    """Draw every figure from figure-data/."""
    input:
        needs=drawing.needs,
        changed=drawing.changed,
    output:
        done=touch(drawing.done),
        folder=directory(f"{RESULTS}/figures"),
    log:
        drawing.log,
    params:
        step=drawing.name,
    threads: drawing.threads
    resources:
        mem_mb=drawing.mem_mb,
        runtime=drawing.runtime,
    shell:
        RUN


rule notebook:
    """Run one chapter through papermill."""
    localrule: True
    wildcard_constraints:
        key="notebook/.+",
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


rule report:
    """Assemble the chapters into one self-contained page."""
    localrule: True
    input:
        needs=page.needs,
        changed=page.changed,
    output:
        done=touch(page.done),
        html=f"{RESULTS}/report/index.html",
    log:
        page.log,
    params:
        step=page.name,
    threads: page.threads
    resources:
        mem_mb=page.mem_mb,
        runtime=page.runtime,
    shell:
        RUN
