# From predictions to the report. Nothing here can make a model train again.
CONFIG = digest(design.config)
PAGES = registry.notebooks(steps.NOTEBOOKS)


rule analyse:
    """Turn one half's predictions into metrics, verdicts and tables."""
    wildcard_constraints:
        half="early|node",
    input:
        if_damaged("analyse"),
        lambda w: outputs_of(design.select(*HALVES[w.half])),
        lambda w: sorted(set(design.obtained(design.select(*HALVES[w.half])).values())),
    output:
        directory(f"{RESULTS}/analysis/{{half}}"),
    log:
        f"{RESULTS}/logs/analyse/{{half}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/analyse/{{half}}.tsv"
    params:
        config=CONFIG,
        code=lambda w: hashed("contime.study.papers.analysis", *METRICS),
    resources:
        mem_mb=lambda w, attempt: 4000 * attempt,
        runtime=lambda w, attempt: 30 * attempt,
    priority: PRIORITY["analyse"]
    shell:
        "{STUDY} analyse {RESULTS} --half {wildcards.half} > {log} 2>&1"


for half, names in TABLES.items():

    rule:
        name:
            f"tables_{half}"
        localrule: True
        input:
            if_damaged(f"tables_{half}"),
            f"{RESULTS}/analysis/{half}",
        output:
            [f"{RESULTS}/figure-data/{name}.csv" for name in names],
        log:
            f"{RESULTS}/logs/tables/{half}.log",
        params:
            half=half,
        shell:
            "{STUDY} tables {RESULTS} --half {params.half} > {log} 2>&1"


rule collect:
    """Merge the halves and record the provenance."""
    localrule: True
    input:
        if_damaged("collect"),
        halves=expand(rules.analyse.output, half=HALVES),
        tables=[*rules.tables_early.output, *rules.tables_node.output],
    output:
        metrics=f"{RESULTS}/metrics.csv",
        claims=f"{RESULTS}/claims.csv",
        provenance=f"{RESULTS}/provenance.json",
    log:
        f"{RESULTS}/logs/collect.log",
    params:
        config=CONFIG,
        code=lambda w: hashed("contime.study.analysis.collect"),
    shell:
        "{STUDY} collect {RESULTS} > {log} 2>&1"


rule leaderboard:
    """Write the leaderboard as CSV, Markdown and LaTeX."""
    localrule: True
    input:
        if_damaged("leaderboard"),
        f"{RESULTS}/figure-data/early-leaderboard.csv",
    output:
        multiext(f"{RESULTS}/leaderboard", ".csv", ".md", ".tex"),
    log:
        f"{RESULTS}/logs/leaderboard.log",
    params:
        config=CONFIG,
        code=lambda w: hashed("contime.study.report.leaderboard"),
    shell:
        "{STUDY} leaderboard {RESULTS} > {log} 2>&1"


# One module's figures share a job: an edit outdates them all, and imports are half of their time.
for drawn_by, names in registry.by_module().items():
    drawn = drawn_by.removeprefix("contime.study.papers.").replace(".figures", "").replace(".", "_")

    rule:
        name:
            f"draw_{drawn}"
        localrule: True
        input:
            if_damaged(f"draw_{drawn}"),
            sorted({RESULTS / table for name in names for table in registry.FIGURES[name].inputs}),
        output:
            [file for name in names for file in figure_outputs(name)],
        log:
            f"{RESULTS}/logs/draw/{drawn}.log",
        params:
            figures=names,
            config=CONFIG,
            code=hashed("contime.study.report.drawing", drawn_by),
        shell:
            "{STUDY} draw {RESULTS} {params.figures} > {log} 2>&1"


rule figures:
    input:
        [f"{RESULTS}/{file}" for name in registry.FIGURES for file in registry.figure_files(name)],


rule notebook:
    """Run one of the report's notebooks through papermill."""
    localrule: True
    input:
        if_damaged("notebook"),
        source=notebook_source,
        results=[*rules.collect.output, *rules.collect.input.tables, *rules.figures.input],
    output:
        f"{RESULTS}/notebooks/{{notebook}}.ipynb",
    log:
        f"{RESULTS}/logs/notebook/{{notebook}}.log",
    params:
        text=lambda w: file_hash(notebook_source(w)),
        code=lambda w: hashed("contime.study.report.notebooks", *code.imported_by(notebook_source(w))),
    shell:
        "{STUDY} notebook {RESULTS} --name {wildcards.notebook:q} > {log:q} 2>&1"


rule report:
    """Turn the executed notebooks into self-contained pages."""
    localrule: True
    input:
        if_damaged("report"),
        notebooks=expand(rules.notebook.output, notebook=PAGES),
        figures=rules.figures.input,
    output:
        pages=[f"{RESULTS}/{file}" for name in PAGES for file in registry.page_files(name)],
        plots=directory(f"{RESULTS}/report/plots"),
    log:
        f"{RESULTS}/logs/report.log",
    params:
        code=lambda w: hashed("contime.study.report.pages"),
        templates=digest(checksums(PACKAGE / "study/report/templates")),
    shell:
        "{STUDY} report {RESULTS} > {log} 2>&1"
