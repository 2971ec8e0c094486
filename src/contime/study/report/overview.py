"""The one picture of the whole study."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from contime.study.early.figures.tradeoff import curve_panel, main_curves
from contime.study.report import theme
from contime.study.report.registry import figure
from contime.study.report.results import Results
from contime.study.report.summary import claim_groups, stand_in_mark
from contime.study.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_RUN

_SIGNS = {HOLDS: "✓", FAILS: "✗", INCONCLUSIVE: "?", NOT_RUN: "–"}  # so colour is not the only cue
_PER_ROW = 7


@figure("overview", standalone=True)
def overview(results: Results) -> Figure:
    curves = main_curves(results.table("early-curves"))
    shown = [name for name in ("physionet", "bimodal", "uniform") if name in curves][:2]
    fig, axes = theme.panels(len(shown) + 1, size=(3.3, 2.9))
    for ax, dataset in zip(axes, shown, strict=False):
        curve_panel(ax, results, curves[dataset])
    theme.legend(fig)
    _verdict_tiles(axes[-1], results)
    return fig


def _verdict_tiles(ax: Axes, results: Results) -> None:
    top = 0.0
    for title, claims in claim_groups(results).items():
        ax.text(0, top + 0.55, title, fontsize=8)
        for place, (_, claim) in enumerate(claims.iterrows()):
            name, verdict = claim["id"] + stand_in_mark(results, claim), claim["verdict"]
            x, y = place % _PER_ROW, top + 0.7 + place // _PER_ROW
            tint = (theme.VERDICT_COLOURS[verdict], 0.35)
            ax.add_patch(Rectangle((x, y), 0.94, 0.9, facecolor=tint, linewidth=0))
            label = f"{name}\n{_SIGNS[verdict]}"
            ax.text(x + 0.47, y + 0.48, label, ha="center", va="center", size=7, linespacing=1)
        top = y + 1.1
    present = set(results.claims["verdict"])
    key = "   ".join(f"{sign} {verdict}" for verdict, sign in _SIGNS.items() if verdict in present)
    ax.text(0, top + 0.2, f"{key}\n‡ on stand-in data", fontsize=7, va="top")
    ax.set(xlim=(0, _PER_ROW), ylim=(top, 0), title="Verdicts")
    ax.set_axis_off()
