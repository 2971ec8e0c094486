# From predictions to the report. Nothing here can make a model train again.
HALF_OF = {table: half for half, tables in TABLES.items() for table in tables}
PAGES = registry.notebooks(NOTEBOOKS)


rule analyse:
    """Scores, verdicts and tables of one half."""
    wildcard_constraints:
        half="|".join(HALVES),
    input:
        jobs=lambda w: outputs_of(grid.select(*HALVES[w.half])),
        obtained=lambda w: set(obtained_for(w.half).values()),
        doubted=doubted("analyse"),
    output:
        directory(f"{RESULTS}/analysis/{{half}}"),
    log:
        f"{RESULTS}/logs/analyse/{{half}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/analyse/{{half}}.tsv"
    params:
        call=lambda w: call(
            "analysis.collect:analyse",
            half=w.half,
            config=grid.config,
            models=folders(grid.select(*{*HALVES[w.half]} & {"tune", "sweep", "fit"})),
            probes=folders(grid.select(*{*HALVES[w.half]} & {"measure"})),
            data=DATA,
            obtained=obtained_for(w.half),
            out=RESULTS / "analysis" / w.half,
        ),
        code=hashed("papers.analysis"),
    resources:
        mem_mb=lambda w, attempt: 4000 * attempt,
        runtime=lambda w, attempt: 30 * attempt,
    priority: PRIORITY["analyse"]
    shell:
        run()


rule table:
    """One of the tables behind the figures."""
    localrule: True
    wildcard_constraints:
        table="|".join(HALF_OF),
    input:
        half=lambda w: RESULTS / "analysis" / HALF_OF[w.table],
        doubted=doubted("table"),
    output:
        f"{RESULTS}/figure-data/{{table}}.csv",
    log:
        f"{RESULTS}/logs/table/{{table}}.log",
    params:
        call=lambda w: call(
            "analysis.collect:table",
            source=RESULTS / "analysis" / HALF_OF[w.table] / "figure-data" / f"{w.table}.csv",
            out=outputs("table", w)[0],
        ),
    shell:
        run()


rule collect:
    """Merge the halves and record the provenance."""
    localrule: True
    input:
        halves=expand(rules.analyse.output, half=HALVES),
        tables=expand(rules.table.output, table=HALF_OF),
        doubted=doubted("collect"),
    output:
        metrics=f"{RESULTS}/metrics.csv",
        claims=f"{RESULTS}/claims.csv",
        provenance=f"{RESULTS}/provenance.json",
    log:
        f"{RESULTS}/logs/collect.log",
    params:
        call=call(
            "analysis.collect:collect",
            halves=[RESULTS / "analysis" / half for half in HALVES],
            results=RESULTS,
            tables=list(HALF_OF),
            config=grid.config,
            prepared=PREPARED,
            models=folders(grid.select("tune", "sweep", "fit")),
            jobs=list(timed_jobs()),
        ),
        code=hashed("workflow.provenance"),
    shell:
        run()


# One module's figures share a job: an edit outdates them all, and imports are half of their time.
for code_of, names in registry.by_module().items():
    drawn = re.sub(r"contime\.study\.papers\.|\.figures", "", code_of).replace(".", "_")

    rule:
        name:
            f"draw_{drawn}"
        localrule: True
        input:
            tables=sorted({RESULTS / t for name in names for t in registry.FIGURES[name].inputs}),
            doubted=doubted(f"draw_{drawn}"),
        output:
            [file for name in names for file in figure_outputs(name)],
        log:
            f"{RESULTS}/logs/draw/{drawn}.log",
        params:
            call=call(
                "report.drawing:draw_targets", folder=RESULTS, names=names, config=grid.config
            ),
            code=code.hash(["contime.study.report.drawing", code_of]),
        shell:
            run()


rule figures:
    input:
        [f"{RESULTS}/{file}" for name in registry.FIGURES for file in registry.figure_files(name)],


rule notebook:
    """Run one of the report's notebooks through papermill."""
    localrule: True
    input:
        source=f"{NOTEBOOKS}/{{notebook}}.py",
        results=[*rules.collect.output, *rules.collect.input.tables, *rules.figures.input],
        peers=[str(path) for path in Path("docs").glob("peers.csv")],
        doubted=doubted("notebook"),
    output:
        f"{RESULTS}/notebooks/{{notebook}}.ipynb",
    log:
        f"{RESULTS}/logs/notebook/{{notebook}}.log",
    params:
        call=lambda w: call(
            "report.notebooks:run_notebook", source=NOTEBOOKS / f"{w.notebook}.py", folder=RESULTS
        ),
        code=notebook_code,
    shell:
        run()


rule report:
    """Turn the executed notebooks into self-contained pages."""
    localrule: True
    input:
        notebooks=expand(rules.notebook.output, notebook=PAGES),
        figures=rules.figures.input,
        doubted=doubted("report"),
    output:
        pages=[f"{RESULTS}/{file}" for name in PAGES for file in registry.page_files(name)],
        plots=directory(f"{RESULTS}/report/plots"),
    log:
        f"{RESULTS}/logs/report.log",
    params:
        call=call("report.pages:render", folder=RESULTS, names=PAGES),
        code=hashed("report.pages"),
        templates=[*map(file_hash, sorted(PACKAGE.glob("study/report/templates/*.*")))],
    shell:
        run()
