# Jobs only write run records. One local rule loads them, so no job waits for MLflow.
tracking = study.directives("track/MLflow")


rule track:
    """Bring MLflow up to date. If the server is down, the next call does it."""
    localrule: True
    input:
        needs=tracking.needs,
        changed=tracking.changed,
    output:
        done=touch(tracking.done),
    log:
        tracking.log,
    params:
        step=tracking.name,
    threads: tracking.threads
    resources:
        mem_mb=tracking.mem_mb,
        runtime=tracking.runtime,
    shell:
        RUN
