# DVC's stages call the same functions. Where a source or an encoder cannot be had, its output
# says why, the jobs that need it write no rows, and each later call checks whether to try again.


rule fetch:
    """Get a source into data/raw/, from the mirror or the network."""
    localrule: True
    input:
        doubted=doubted("fetch", fetch_is_due),
    output:
        FETCHED,
    log:
        f"{RESULTS}/logs/fetch/{{source}}.log",
    params:
        call=lambda w: call(
            "workflow.obtain:fetch", source=w.source, data_config=grid.data_config(w.source), out=fetched(w)
        ),
        files=lambda w: stamps.raw_origin(grid.sources[w.source]),
    priority: PRIORITY["prepare"]
    shell:
        run(may_download=grid.may_download())


rule prepare:
    """Turn raw files into the data sets of a source."""
    wildcard_constraints:
        store="processed|private",
    input:
        fetched=FETCHED,
        own=lambda w: grid.sources[w.source].inputs,
        doubted=doubted("prepare", hidden_by_private_data),
    output:
        folder=directory("data/{store}/{source}"),
        manifest="data/{store}/{source}/manifest.json",
    log:
        f"{RESULTS}/logs/{{store}}/{{source}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/{{store}}/{{source}}.tsv"
    params:
        call=lambda w: call(
            "workflow.obtain:prepare",
            source=w.source,
            data_config=grid.data_config(w.source),
            fetched=fetched(w),
            manifest=grid.prepared(w.source),
        ),
        code=lambda w: stamps.code_hash(grid.sources[w.source]),
    resources:
        mem_mb=lambda w, attempt: (8000 if w.store == "private" else 2000) * attempt,
        runtime=lambda w, attempt: (120 if w.store == "private" else 10) * attempt,
    priority: PRIORITY["prepare"]
    shell:
        run()


rule version:
    """Record the prepared data in DVC."""
    localrule: True
    input:
        prepared=set(PREPARED.values()),
    output:
        f"{RESULTS}/dvc.json",
    log:
        f"{RESULTS}/logs/version.log",
    params:
        call=call(
            "workflow.obtain:version",
            prepared={source: grid.prepared(source) for source in grid.sources},
            out=RESULTS / "dvc.json",
        ),
        # DVC sees even a new comment as a change.
        code=digest([[*map(file_hash, stamps.code_files(each))] for each in grid.sources.values()]),
    shell:
        run()


rule download:
    """Get an encoder's pretrained weights, on the node that has a network."""
    localrule: True
    input:
        doubted=doubted(
            "download", lambda w: obtain.should_download_again(checkpoint_of(w), ENCODERS[w.encoder])
        ),
    output:
        ENCODER,
    log:
        f"{RESULTS}/logs/download/{{encoder}}.log",
    params:
        call=lambda w: call("workflow.obtain:download", checkpoint=checkpoint_of(w), out=ENCODERS[w.encoder]),
        local_files=lambda w: sizes_in(checkpoint_of(w)),
    priority: PRIORITY["prepare"]
    shell:
        run()
