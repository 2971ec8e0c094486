"""The figures of the Neural ODE half, drawn from figure-data alone."""

import pandas as pd

from contime.study.papers.neural_ode.roles import Roles
from contime.study.report.results_folder import ResultsFolder


def roles_in(results: ResultsFolder, table: pd.DataFrame) -> Roles:
    """Which of this table's data sets plays which part, so that a figure needs no other table."""
    return Roles(set(table["dataset"]), results.config["data"])
