"""The `contime early` commands, one module each."""

import typer

from contime.cli.early import evaluate, explain, fit, predict, stream, tune

app = typer.Typer(help="Classify irregular series as early as is worth it.", no_args_is_help=True)
app.command()(fit.fit)
app.command()(predict.predict)
app.command()(evaluate.evaluate)
app.command()(tune.tune)
app.command()(explain.explain)
app.command()(stream.stream)
