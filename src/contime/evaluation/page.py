"""Write an evaluation as one self-contained page, with each of its terms defined."""

import base64
import io
from typing import TYPE_CHECKING

from contime.evaluation import plots, quality
from contime.pages.rendering import class_names, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from contime.evaluation.assessment import Assessment

DEFINITIONS = {
    "auroc": "How often a case of a class gets a higher probability of it than a case of another "
    "class does. Chance is 0.5, and 1 is perfect.",
    "auprc": "The share of true cases among those ranked highest, averaged over all thresholds. "
    "Chance is the class's share of the data.",
    "brier": "The mean squared error of the probabilities. Lower is better.",
    "calibration_slope": "1 if the probabilities spread as far as they should. Below 1 they are "
    "too extreme, and above 1 too cautious.",
    "calibration_intercept": "0 if the probabilities are right on average. Above 0 they are too "
    "low, and below 0 too high.",
    "sensitivity": "The share of the events that were flagged.",
    "specificity": "The share of those without the event that were not flagged.",
    "ppv": "Positive predictive value: the share of the flags that were right.",
    "alarm_rate": "The share of all that were flagged.",
    "alarms_per_day": "The alarms raised for each day that a patient was watched.",
    "net_benefit": "Right flags less false ones, as a share of all, where a false flag weighs the "
    "threshold's odds. It should beat 0, which flagging nobody scores.",
    "accuracy": "The share that got the right label.",
    "balanced_accuracy": "The share that got the right label, averaged over the classes.",
    "halt_time": "When the model decided, on average, as a share of the horizon. The horizon is "
    "the longest that it may wait.",
    "lead_time": "How long before an event its flag came, on average.",
    "preset halting": "the same classifier, stopped at one time for all and as early on average",
    "waiting to the end": "the same classifier, given each series up to its end or the horizon",
}


def evaluation_page(found: "Assessment") -> str:
    """Render an assessment's counts, scores, plots and subgroups."""
    whose = "the likeliest class" if found.event is None else "the event"
    caption = (
        f"Calibration: cases are grouped by their probability of {whose}. Each point shows how "
        "often it came true in one group, with its 95% interval. Points on the diagonal are right."
    )
    figures = [*found.figures(), (plots.calibration(found), caption)]
    remarks = found.remarks()
    cautions = [remark for remark in remarks if remark.startswith("Caution")]
    return render(
        found.template,
        found=found,
        classes=class_names(found.classes, found.label_name),
        notes=[*cautions, *found.notes],
        remarks=[remark for remark in remarks if remark not in cautions],
        titles=quality.TITLES,
        definitions=DEFINITIONS,
        figures=[(_embedded(figure), caption) for figure, caption in figures],
    )


def _embedded(figure: "Figure") -> str:
    """Encode a figure as the address of an inline image."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
