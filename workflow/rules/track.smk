# Training jobs only write run records, so none of them waits for MLflow.


rule track:
    """Score the models and bring MLflow up to date. One job, since SQLite takes one writer."""
    localrule: True
    input:
        jobs=outputs_of(grid.select("tune", "sweep", "fit")),
        doubted=doubted("track", tracking_is_due),
    output:
        TRACKED,
    log:
        f"{RESULTS}/logs/track.log",
    params:
        call=call(
            "workflow.tracking:track",
            results=RESULTS,
            jobs={name: grid.model_folders(name) for name in grid.trained_on},
            out=TRACKED,
        ),
        code=hashed("workflow.tracking"),
        store=digest(os.environ.get("MLFLOW_TRACKING_URI") or None),  # it may hold a password
    priority: PRIORITY["track"]
    shell:
        run()
