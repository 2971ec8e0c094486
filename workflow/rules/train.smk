# Training. src/contime/study/workflow/grid/ turns the config into the values of the wildcards, and gives
# each job its params and resources. A wildcard reads `all` where `job_per` packs fits into one job.
MODEL = "models/{dataset}/{method}/{variant}/{split}"
TUNE = Training("tune", MODEL)
SWEEP = Training("sweep", MODEL)
FIT = Training("fit", MODEL)
EMBED = Training("embed", "embeddings/{dataset}/{split}")
MEASURE = Training("measure", "probes/{dataset}")
TRAIN = run(device=grid.config["device"])


ruleorder: sweep > fit > predictions


rule tune:
    """Train the grid of learning rates and weight decays. It never sees test data."""
    wildcard_constraints:
        dataset=TUNE.datasets,
    input:
        unpack(TUNE.inputs),
    output:
        runs=f"{RESULTS}/{TUNE.folder}/runs.json",
        validation=f"{RESULTS}/{TUNE.folder}/validation.parquet",
        best=f"{RESULTS}/{TUNE.folder}/best.safetensors",
    log:
        TUNE.log,
    benchmark:
        TUNE.benchmark
    params:
        call=TUNE.call,
    resources:
        mem_mb=TUNE.mem_mb,
        runtime=TUNE.runtime,
        gpu=TUNE.gpu,
    group:
        TUNE.group
    priority: TUNE.priority
    shell:
        TRAIN


rule sweep:
    """Train along a halting method's knob, and predict the test series."""
    wildcard_constraints:
        dataset=SWEEP.datasets,
    input:
        unpack(SWEEP.inputs),
    output:
        runs=f"{RESULTS}/{SWEEP.folder}/runs.json",
        validation=f"{RESULTS}/{SWEEP.folder}/validation.parquet",
        predictions=f"{RESULTS}/{SWEEP.folder}/predictions.parquet",
    log:
        SWEEP.log,
    benchmark:
        SWEEP.benchmark
    params:
        call=SWEEP.call,
    resources:
        mem_mb=SWEEP.mem_mb,
        runtime=SWEEP.runtime,
        gpu=SWEEP.gpu,
    group:
        SWEEP.group
    priority: SWEEP.priority
    shell:
        TRAIN


rule fit:
    """Tune and train a classifier, and predict the test rows."""
    wildcard_constraints:
        dataset=FIT.datasets,
    input:
        unpack(FIT.inputs),
    output:
        runs=f"{RESULTS}/{FIT.folder}/runs.json",
        validation=f"{RESULTS}/{FIT.folder}/validation.parquet",
        predictions=f"{RESULTS}/{FIT.folder}/predictions.parquet",
        fits=f"{RESULTS}/{FIT.folder}/fits.json",
        saved=directory(f"{RESULTS}/{FIT.folder}/saved"),
    log:
        FIT.log,
    benchmark:
        FIT.benchmark
    params:
        call=FIT.call,
    resources:
        mem_mb=FIT.mem_mb,
        runtime=FIT.runtime,
        gpu=FIT.gpu,
    group:
        FIT.group
    priority: FIT.priority
    shell:
        TRAIN


rule embed:
    """Encode a share of a source's notes with a frozen BERT, for all its tasks and splits."""
    wildcard_constraints:
        dataset=EMBED.datasets,
    input:
        unpack(EMBED.inputs),
    output:
        vectors=f"{RESULTS}/{EMBED.folder}/vectors.parquet",
    log:
        EMBED.log,
    benchmark:
        EMBED.benchmark
    params:
        call=EMBED.call,
    resources:
        mem_mb=EMBED.mem_mb,
        runtime=EMBED.runtime,
        gpu=EMBED.gpu,
    group:
        EMBED.group
    priority: EMBED.priority
    shell:
        TRAIN


rule measure:
    """Probe a data set's trained models: saliency, trajectories, solvers."""
    wildcard_constraints:
        dataset=MEASURE.datasets,
    input:
        unpack(MEASURE.inputs),
    output:
        tables=directory(f"{RESULTS}/{MEASURE.folder}"),
    log:
        MEASURE.log,
    benchmark:
        MEASURE.benchmark
    params:
        call=MEASURE.call,
    resources:
        mem_mb=MEASURE.mem_mb,
        runtime=MEASURE.runtime,
        gpu=MEASURE.gpu,
    group:
        MEASURE.group
    priority: MEASURE.priority
    shell:
        TRAIN


# A rule for each name under the config's `together`. It stands in for the jobs above that it lists.
for pack in (job for job in grid.scheduled.values() if job.parts):
    PACK = Training(f"together_{pack.place.dataset}", pack.folder)

    rule:
        name:
            PACK.rule
        input:
            unpack(PACK.inputs),
        output:
            [path for job in pack.parts for path in declared_outputs(job)],
        log:
            PACK.log,
        benchmark:
            PACK.benchmark
        params:
            call=PACK.call,
        resources:
            mem_mb=PACK.mem_mb,
            runtime=PACK.runtime,
            gpu=PACK.gpu,
        priority: PACK.priority
        shell:
            TRAIN


rule predictions:
    """One model's predictions, when asked for, if it shared a job or was spread over several."""
    localrule: True
    wildcard_constraints:
        split=r"\d+",
    input:
        jobs=shared_predictions,
    output:
        f"{RESULTS}/{MODEL}/predictions.parquet",
    log:
        f"{RESULTS}/logs/{MODEL}.log",
    params:
        call=lambda w: call(
            "analysis.collect:predictions",
            files=shared_predictions(w),
            model=model(w),
            out=outputs("predictions", w)[0],
        ),
    shell:
        run()
