# The whole study. `snakemake --cores 32 all` runs the protocol of config.yaml: see docs/running.md.
from contime.study.pipeline.study import Study


configfile: "config.yaml"


# Checks the config, plans every step, and finds by content which ones are out of date.
study = Study(config, workflow)
step = study.directives()
RESULTS = study.results
RUN = study.command + " {params.step:q} --threads {threads} > {log:q} 2>&1"


include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/track.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        report=rules.report.output.done,
        mlflow=rules.track.output.done,
        dvc=rules.version.output.done,


rule early:
    """The jobs of the Stop&Hop half, with no report."""
    input:
        jobs=study.half("early"),


rule node:
    """The jobs of the Neural ODE half, with no report."""
    input:
        jobs=study.half("node"),


onstart:
    study.start()


onsuccess:
    study.say_what_is_missing()


onerror:
    study.say_what_is_missing()
