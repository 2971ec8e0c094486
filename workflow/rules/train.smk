# Each job writes results/<protocol>/jobs/<key>/, and its plan sets its threads, memory and time.


rule tune:
    """Search the learning rate and weight decay on validation data."""
    wildcard_constraints:
        key="tune/.+",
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
        gpu=step.gpu,
    group:
        step.group
    priority: step.priority
    shell:
        RUN


# Train along the λ, σ or threshold grid, and predict the test set.
use rule tune as sweep with:
    wildcard_constraints:
        key="sweep/.+",


# Tune and train a model in one job, and predict the test set.
use rule tune as fit with:
    wildcard_constraints:
        key="fit/.+",


# Encode notes with BERT, once for all tasks and splits.
use rule tune as embed with:
    wildcard_constraints:
        key="embed/.+",


# Probe trained models: saliency, trajectories, solvers.
use rule tune as measure with:
    wildcard_constraints:
        key="measure/.+",


rule download:
    """Get pretrained weights where there is a network."""
    localrule: True
    wildcard_constraints:
        key="download/.+",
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
