# The whole study. `snakemake --cores 32 all` runs the protocol of config.yaml: see docs/running.md.


configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/track.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        engines=engine_checks(design.jobs.values()),
        report=rules.report.output,
        leaderboard=rules.leaderboard.output,
        mlflow=rules.track.output,
        dvc=[*rules.version.output, *rules.scores.output],


rule early:
    """The jobs of the Stop&Hop half, with no report."""
    input:
        engines=engine_checks(design.jobs.values()),
        jobs=outputs_of(design.select(*HALVES["early"])),


rule node:
    """The jobs of the Neural ODE half, with no report."""
    input:
        outputs_of(design.select(*HALVES["node"])),


onstart:
    session.wait_for_other_runs(RESULTS)
    try:
        session.save_config(design)
    except InputError as error:
        sys.exit(f"error: {error}")
