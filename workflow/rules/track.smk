# Training jobs only write run records, so none of them waits for MLflow.


rule track:
    """Score the models and bring MLflow up to date. One job, since SQLite takes one writer."""
    localrule: True
    input:
        if_damaged("track", retry=lambda w: retries.should_track(design)),
        outputs_of(design.select("tune", "sweep", "fit")),
    output:
        f"{RESULTS}/mlflow.json",
    log:
        f"{RESULTS}/logs/track.log",
    params:
        code=lambda w: hashed("contime.study.workflow.tracking", *METRICS),
        store=digest(os.environ.get("MLFLOW_TRACKING_URI") or None),  # it may hold a password
    priority: PRIORITY["track"]
    shell:
        "{STUDY} mlflow {RESULTS} > {log} 2>&1"


rule scores:
    """Write the headline scores of the public data sets, for `dvc metrics show`."""
    localrule: True
    input:
        if_damaged("scores"),
        f"{RESULTS}/metrics.csv",
        f"{RESULTS}/leaderboard.csv",
    output:
        directory(f"reports/scores/{RESULTS.name}"),
    log:
        f"{RESULTS}/logs/scores.log",
    params:
        code=lambda w: hashed("contime.study.workflow.headline"),
    shell:
        "{STUDY} scores {RESULTS} > {log} 2>&1"
