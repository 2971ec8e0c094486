# DVC's stages call the same functions. Where a source or an encoder cannot be had, its output
# says why, the jobs that need it write no rows, and each later call checks whether to try again.


rule fetch:
    """Get a source into data/raw/, from the mirror or the network."""
    localrule: True
    input:
        if_damaged("fetch", retry=lambda w: retries.should_fetch(design, w.source)),
    output:
        "data/fetched/{source}.json",
    log:
        f"{RESULTS}/logs/fetch/{{source}}.log",
    params:
        files=lambda w: manifest.raw_origin(design.sources[w.source]),
    priority: PRIORITY["prepare"]
    shell:
        "{STUDY} fetch {RESULTS} --source {wildcards.source} > {log} 2>&1"


rule prepare:
    """Turn raw files into the data sets of a source."""
    wildcard_constraints:
        store="processed|private",
    input:
        if_damaged("prepare", retry=lambda w: retries.should_prepare(design, w.source)),
        lambda w: design.fetched(w.source) if design.sources[w.source].files else [],
    output:
        folder=directory("data/{store}/{source}"),
        manifest="data/{store}/{source}/manifest.json",
    log:
        f"{RESULTS}/logs/{{store}}/{{source}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/{{store}}/{{source}}.tsv"
    params:
        code_settings_and_own_files=lambda w: manifest.local_origin(
            design.sources[w.source], design.config["data"], code
        ),
    resources:
        mem_mb=lambda w, attempt: (8000 if w.store == "private" else 2000) * attempt,
        runtime=lambda w, attempt: (120 if w.store == "private" else 10) * attempt,
    priority: PRIORITY["prepare"]
    shell:
        "{STUDY} prepare {RESULTS} --source {wildcards.source} > {log} 2>&1"


rule version:
    """Record the prepared data in DVC."""
    localrule: True
    input:
        [design.prepared(source) for source in design.sources],
    output:
        f"{RESULTS}/dvc.json",
    log:
        f"{RESULTS}/logs/version.log",
    params:
        code=source_files,
    shell:
        "{STUDY} version {RESULTS} > {log} 2>&1"


rule download:
    """Get a text encoder's pretrained weights, on the node that has a network."""
    localrule: True
    input:
        if_damaged("download", retry=lambda w: retries.should_download(design, w.encoder)),
    output:
        f"{RESULTS}/encoders/{{encoder}}.json",
    log:
        f"{RESULTS}/logs/download/{{encoder}}.log",
    params:
        checkpoint=lambda w: design.checkpoint(w.encoder),
        own_files=lambda w: digest(checksums(Path(design.checkpoint(w.encoder)).expanduser())),
    priority: PRIORITY["prepare"]
    shell:
        "{STUDY} download {RESULTS} --encoder {wildcards.encoder} > {log} 2>&1"
