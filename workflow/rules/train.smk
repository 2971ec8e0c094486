# Training. contime/study/workflow/grid/ turns the config into the values of the wildcards, and gives
# each job its params and resources. A wildcard reads `all` where `job_per` packs fits into one job.
TUNE = Training("tune", MODEL)
SWEEP = Training("sweep", MODEL)
FIT = Training("fit", MODEL)
MEASURE = Training("measure", "probes/{dataset}")


ruleorder: tune > sweep > fit > predictions


rule compare_engines:
    """Stop the study unless the compiled engine and the PyTorch equations train alike."""
    output:
        f"{RESULTS}/engines/{{version}}.json",
    log:
        f"{RESULTS}/logs/engines/{{version}}.log",
    params:
        code=lambda w: code.hash(["contime.early.policy.agreement"]),
    resources:
        mem_mb=2000,
        runtime=20,
    priority: PRIORITY["prepare"]
    shell:
        "{STUDY} compare-engines {RESULTS} --version {wildcards.version} > {log} 2>&1"


rule tune:
    """Train the grid of learning rates and weight decays. It never sees test data."""
    wildcard_constraints:
        variant="[^/]*tuning",
    input:
        TUNE.inputs,
    output:
        runs=f"{RESULTS}/{TUNE.folder}/runs.json",
        validation=f"{RESULTS}/{TUNE.folder}/validation.parquet",
        best=f"{RESULTS}/{TUNE.folder}/best.safetensors",
    log:
        TUNE.log,
    benchmark:
        TUNE.benchmark
    params:
        settings=TUNE.settings,
        code=TUNE.code,
    resources:
        mem_mb=TUNE.mem_mb,
        runtime=TUNE.runtime,
        gpu=TUNE.gpu,
    group:
        TUNE.group
    priority: TUNE.priority
    shell:
        "{STUDY} train {RESULTS} --dataset {wildcards.dataset} --method {wildcards.method} "
        "--variant {wildcards.variant} --split {wildcards.split} > {log} 2>&1"


rule sweep:
    """Train along a halting method's knob, and predict the test series."""
    wildcard_constraints:
        variant="[^/]+(?<!tuning)",
    input:
        SWEEP.inputs,
    output:
        runs=f"{RESULTS}/{SWEEP.folder}/runs.json",
        validation=f"{RESULTS}/{SWEEP.folder}/validation.parquet",
        predictions=f"{RESULTS}/{SWEEP.folder}/predictions.parquet",
    log:
        SWEEP.log,
    benchmark:
        SWEEP.benchmark
    params:
        settings=SWEEP.settings,
        code=SWEEP.code,
    resources:
        mem_mb=SWEEP.mem_mb,
        runtime=SWEEP.runtime,
        gpu=SWEEP.gpu,
    group:
        SWEEP.group
    priority: SWEEP.priority
    shell:
        "{STUDY} train {RESULTS} --dataset {wildcards.dataset} --method {wildcards.method} "
        "--variant {wildcards.variant} --split {wildcards.split} > {log} 2>&1"


rule fit:
    """Tune and train a classifier, and predict the test rows."""
    input:
        FIT.inputs,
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
        settings=FIT.settings,
        code=FIT.code,
    resources:
        mem_mb=FIT.mem_mb,
        runtime=FIT.runtime,
        gpu=FIT.gpu,
    group:
        FIT.group
    priority: FIT.priority
    shell:
        "{STUDY} train {RESULTS} --dataset {wildcards.dataset} --method {wildcards.method} "
        "--variant {wildcards.variant} --split {wildcards.split} > {log} 2>&1"


rule measure:
    """Probe a data set's trained models, as for saliency and trajectories."""
    input:
        MEASURE.inputs,
    output:
        tables=directory(f"{RESULTS}/{MEASURE.folder}"),
    log:
        MEASURE.log,
    benchmark:
        MEASURE.benchmark
    params:
        settings=MEASURE.settings,
        code=MEASURE.code,
    resources:
        mem_mb=MEASURE.mem_mb,
        runtime=MEASURE.runtime,
        gpu=MEASURE.gpu,
    group:
        MEASURE.group
    priority: MEASURE.priority
    shell:
        "{STUDY} run {RESULTS} probes/{wildcards.dataset} > {log} 2>&1"


# A rule for each name under the config's `together`. It stands in for the jobs above that it lists.
for joined in (job for job in design.scheduled.values() if job.parts):
    TOGETHER = Training("together", joined.folder)

    rule:
        name:
            f"together_{joined.key.dataset}"
        input:
            TOGETHER.inputs,
        output:
            [str(path) if path.suffix else directory(str(path)) for path in design.outputs(joined)],
        log:
            TOGETHER.log,
        benchmark:
            TOGETHER.benchmark
        params:
            jobs=[job.folder for job in joined.parts],
            settings=TOGETHER.settings,
            code=TOGETHER.code,
        resources:
            mem_mb=TOGETHER.mem_mb,
            runtime=TOGETHER.runtime,
            gpu=TOGETHER.gpu,
        priority: TOGETHER.priority
        shell:
            "{STUDY} run {RESULTS} {params.jobs} > {log} 2>&1"


rule predictions:
    """Gather one model's predictions on request, if it shared a job or was spread over several."""
    localrule: True
    wildcard_constraints:
        split=r"\d+",
    input:
        shared_predictions,
    output:
        f"{RESULTS}/{MODEL}/predictions.parquet",
    log:
        f"{RESULTS}/logs/{MODEL}.log",
    shell:
        "{STUDY} predictions {RESULTS} --dataset {wildcards.dataset} --method {wildcards.method} "
        "--variant {wildcards.variant} --split {wildcards.split} > {log} 2>&1"


rule export:
    """Write one of the study's models as ordinary model files, on request."""
    wildcard_constraints:
        split=r"\d+",
    input:
        if_damaged("export"),
        lambda w: outputs_of(holding(w)) or NO_SUCH_JOB,
    output:
        directory(f"{RESULTS}/exported/{{dataset}}/{{method}}/{{variant}}/{{split}}"),
    log:
        f"{RESULTS}/logs/exported/{{dataset}}/{{method}}/{{variant}}/{{split}}.log",
    params:
        code=lambda w: hashed(*(EXPORTERS[job.rule] for job in holding(w))),
    resources:
        mem_mb=lambda w: max(job.mem_mb for job in holding(w)),
        runtime=lambda w: sum(job.minutes for job in holding(w)),
    shell:
        "{STUDY} export {RESULTS} --dataset {wildcards.dataset} --method {wildcards.method} "
        "--variant {wildcards.variant} --split {wildcards.split} > {log} 2>&1"
