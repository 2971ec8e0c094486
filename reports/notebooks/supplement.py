# %%
import pandas as pd

from contime.study.names import metric_name, model_name
from contime.study.papers.neural_ode import published as node_paper
from contime.study.papers.stop_and_hop import published as early_paper
from contime.study.report import frames, leaderboard
from contime.study.report.markdown import escape
from contime.study.report.page import Page

# %% tags=["parameters"]
results = "results/quick"

# %%
page = Page(results)
run = page.results
roles = page.roles
notes = run.title(roles.notes)
stand_ins = {}
for name in run.metrics["dataset"].unique():
    if text := run.described(name)["stand_in"]:
        stand_ins.setdefault(text, []).append(run.title(name))

page.continue_if(page.tested())

# %% [markdown]
# # Supplement
#
# The [verdicts](#verdicts) and [findings](#findings) are in the paper. Here are each claim's
# [test and evidence](#tests-and-evidence), the [data](#data), the other figures and tables of
# [Stop&Hop](#more-on-stophop) and of the [neural ODE](#more-on-the-neural-ode), our
# [departures](#departures-from-the-papers) and [what made this report](#what-made-this-report).
# ‡ marks stand-in data and † our own check. Brackets hold 95% intervals. The
# [leaderboard](#leaderboard) scores every halting method on every data set.

# %%
page.figure(
    "overview",
    "**The study at a glance.** An early classifier is better the higher and further left its "
    "curve lies.",
)

# %% [markdown]
# ## Tests and evidence
#
# In each table, a quantity without a bound is only shown, and decides nothing.

# %%
page.claims(run.claims.index)
page.continue_if(not page.tested())

# %% [markdown]
# # Supplement

# %%
page.continue_if(True)

# %% [markdown]
# ## Data
#
# {% for text, names in stand_ins.items() %}
# - {{ names | join("; ") }}: {{ text }}.
# {% endfor %}

# %%
series = run.table("early-datasets")
if len(series):
    stated = {name: " / ".join(map(str, v[:3])) for name, v in early_paper.DATASETS.items()}
    series["paper"] = series["dataset"].map(stated)
    series = series.dropna(axis="columns", how="all")
page.continue_if(len(series))
page.table(
    "early-datasets",
    frames.columns(
        run,
        series,
        dataset="Data",
        series="Series",
        event_rate="Events",
        variables="Variables",
        paper="The paper's three",
        timestamps="Times per series",
        splits="Splits",
        seeds="Most seeds",
        test_series="Test series per split",
        independent_units="Independent test units",
    ),
    "**Series.** Independent units are counted over all splits, and in the rarer class where "
    "curves show AUROC."
    + " For ExtraSensory they are episodes. The paper counts PhysioNet's id as a variable."
    * page.tested("S"),
)
page.continue_if(len(run.table("node-training")))
page.table(
    "node-data",
    frames.columns(
        run,
        run.table("node-training", method="neural-ode", variant="main"),
        dataset="Data",
        rows="Rows",
        classes="Classes",
        majority="Majority class",
        train_rows="Training rows",
        test_rows="Test rows per split",
    ),
    "**Notes and images.** Discharge location, mortality and ICU need are asked of admitted "
    "patients only.",
)
page.continue_if(page.tested("S"))

# %% [markdown]
# ## More on Stop&Hop

# %%
areas = run.table("early-areas", method="stop-and-hop", variant=["main", "released"])
if len(areas):
    areas = areas[areas["against"] != "stop-and-hop"]
page.table(
    "early-areas",
    frames.crossed(run, areas, ["dataset", "variant"], "against", signed=True),
    "**Stop&Hop's lead in area over each other method.** `figure-data/early-areas.csv` adds the "
    "halting times that each pair shares, and the spread between splits.",
)
page.figure(
    "early-pooled",
    "**ExtraSensory's other tasks.** Higher and further left is better.",
)
page.figure(
    "early-lambda",
    "**What λ does to Stop&Hop (the paper's Figure 5).** The paper has both lines falling "
    "steadily on Running. A bar is the standard deviation between splits, where there are several.",
)
page.figure(
    "early-sigma",
    "**Stop&Hop at several σ (the paper's Figure 6).** σ is the noise of a hop, as a share of the "
    "timeline. If it matters little, the curves lie together.",
)

# %%
page.table(
    "early-decisions",
    frames.crossed(run, run.table("early-decisions"), ["variant"], "dataset", digits=1),
    f"**Decisions per series,** where accuracy first reaches {early_paper.ACCURATE}, and on "
    "PhysioNet at the latest point. A dash means that most curves never reach it.",
)
page.table(
    "early-hop-means",
    frames.columns(
        run,
        run.table("early-hops", variant=["main", "released", "learned-hop", "time-priced"]),
        dataset="Data",
        variant="Variant",
        splits="Splits",
        started_at_zero="Of those, started at 0",
        models="Models",
        hopping="With a hop mean above 0",
        hop_mean="Mean hop",
    ),
    "**The hop's start, and where it ended.** For `main` and `released`, validation data chose "
    "the start. A hop is a share of the timeline.",
)
if len(binned := run.table("early-areas", variant="same-grid")):
    page.table(
        "early-same-grid",
        frames.crossed(run, binned, ["dataset"], "against", signed=True),
        "**lookahead on its rivals' grid of times:** its lead in area over each method.",
    )
board = run.table("early-leaderboard")
how_to_read = leaderboard.explanation(run, board)
page.continue_if(len(board))

# %% [markdown]
# ## Leaderboard
#
# {{ how_to_read }}
# Each cost and harmonic mean is taken at the operating point that was best for it on validation
# data. Where events are rare, both flatter stopping at once.
# {% set fixed = run.table("early-datasets", points_chosen=False) %}
# {% if fixed | length %}
# With too few training series for that, each method halts as near as it can to half the timeline.
# That is so on {{ fixed.dataset.map(run.title) | listed }}.
# {% endif %}
# `leaderboard.csv` has every variant and every lead.

# %%
if len(board):
    if page.tested():  # or else the paper has them
        page.benchmark_figures()
    shown = board[(board["variant"] == "main") | (not page.tested("S"))]
    shown = shown.assign(method=list(map(model_name, shown["method"], shown["variant"])))
    for index, (metric, rows) in enumerate(shown.groupby("metric", sort=False)):
        table = frames.crossed(run, rows, ["dataset"], "method")
        page.table(f"leaderboard-{index}", table, f"**{escape(metric_name(metric))}.**")

page.continue_if(page.tested("N"))

# %% [markdown]
# ## More on the neural ODE
#
# Accuracy and F1 each use the threshold that was best for them on validation data. The paper's
# values for notes are from MIMIC-IV-ED. It calls logistic regression, LightGBM and
# the neural ODE interpretable, the SVM and the CNN somewhat so, and the others not.

# %%
for task in ("discharge", "mortality", "icu"):
    dataset = roles.clinical(task)
    page.table(
        f"node-{task}",
        frames.benchmark(run, dataset, [*frames.VARIANTS, "whole-visit"]),
        f"**{run.title(dataset)} (the paper's Table {node_paper.TABLE[task]}).**",
    )
page.table(
    "node-whole-visit",
    frames.benchmark(run, roles.notes, ["whole-visit"]),
    f"**{notes}, on whole-visit notes.**",
)
if "mimic-admission" in roles.available and roles.notes != "mimic-admission":
    page.table(
        "node-mimic-demo",
        frames.benchmark(run, "mimic-admission", ["main"]),
        "**Admission on the MIMIC-IV-ED demo‡.** It shows that the pipeline runs on MIMIC, and is "
        "too small for a verdict.",
    )

# %% [markdown]
# In the paper, the neural models' AUROC lies close to their accuracy on admission, and close to one
# half on mortality. AUROC computed from predicted labels, not from probabilities, behaves that way.
# We cannot tell whether that happened, so we give both.

# %%
both = run.table(
    "node-scores", dataset=roles.tasks(), variant="main", metric=["auroc", "auroc_hard"]
)
page.table(
    "node-hard-labels",
    frames.crossed(run, both, ["dataset", "method"], "metric"),
    "**AUROC from probabilities and from hard labels,** cut at one half.",
)
order = run.table(
    "node-scores",
    dataset=roles.notes,
    method=["neural-ode", "lstm"],
    variant=["main", "shuffled", "subsample", "subsample-shuffled"],
    metric=["accuracy", "auroc"],
)
page.table(
    "node-order",
    frames.crossed(run, order, ["method", "variant"], "metric"),
    f"**Word order.** {notes}: the same trained models, also on test notes with shuffled words.",
)

# %% [markdown]
# ### Saliency
#
# A word's saliency is its integrated gradient: its share of the change in log-odds from an empty
# note to this one. It shows what a model uses, not what causes an outcome.

# %%
words = run.table("node-words", dataset=roles.notes, variant=["main", "same-words"])
if len(words):
    words = frames.in_words(run, words).pivot_table("word", "method", "class", ", ".join)
    stated = [", ".join(five) for five in node_paper.WORDS.values()]
    words.loc["The paper, on MIMIC-IV-ED"] = stated
page.table(
    "node-words",
    words.rename_axis("Model"),
    f"**The top words for each class (the paper's Table 2).** {notes}. Words are ranked by mean "
    "saliency, so frequency counts as well as strength.",
)
page.figure(
    "node-deletion",
    "**The deletion test.** If saliency finds the words that decide, deleting them moves the "
    "prediction further than deleting other words of the same note.",
)

# %% [markdown]
# ### Fields and images

# %%
fields = run.table("node-attractors")
if len(fields):
    fields = fields.groupby(["dataset", "method"], as_index=False).mean(numeric_only=True)
page.table(
    "node-attractors",
    frames.columns(
        run,
        fields,
        dataset="Data",
        method="Model",
        resting="Come to rest",
        returning="Undo a nudge",
        attracted="Both, at the class's own point",
    ),
    "**Are there attractors?** Shares of test states that flow far past t = 1, are nudged, and "
    "flow as long again.",
)
images = roles.shown("alzheimer")
page.table(
    "node-mri",
    frames.benchmark(run, images, ["main"], ["balanced_accuracy"]),
    f"**{run.title(images)}, with images split at random (the paper's Table 3).**",
)
page.figure(
    "node-along-time",
    "**Class probabilities along t (the paper's Figure 2).** The head is applied to the state at "
    "each time. The thick line is the true class.",
)

# %% [markdown]
# ### The paper's appendix, measured

# %%
page.figure(
    "node-gradients",
    "**Stretching a trained model.** The gradient of the log-odds with respect to the input, as "
    "the flow runs longer or its weights are scaled up. Each colour is one learning rate of the "
    "field. This decides no claim.",
)
page.figure(
    "node-convergence",
    "**Convergence (A.4).** One pair of lines per seed, trained for longer than validation would "
    "choose. The claim concerns the training loss in the shaded quarter.",
)
page.figure(
    "node-scaling",
    "**Time and memory (5.3, A.5)** of one gradient with rk4. Linear cost would follow the dashed "
    "lines. The adjoint saves memory if its line stays flat.",
)
page.table(
    "node-attention",
    frames.columns(
        run,
        run.table("node-attention"),
        dataset="Data",
        task="Work",
        tokens="Tokens",
        method="Model",
        seconds="CPU seconds",
        megabytes="Peak MB",
    ),
    "**Cost beside attention (5.3),** for one raw text. The neural ODE uses dopri5, as published.",
)
page.table(
    "node-sentiment",
    frames.benchmark(run, "goemotions"),
    "**Three-class sentiment (A.7)** on GoEmotions. The paper describes the task and gives no "
    "result.",
)
gains = run.table("node-gaps", method="latent-ode", variant="main", other=["no-flow", "mlp"])
if len(gains):
    gains["over"] = gains["other"].map({"no-flow": "Over no flow", "mlp": "Over an equal MLP"})
page.table(
    "node-no-flow",
    frames.crossed(run, gains, ["dataset"], "over", signed=True),
    "**What latent-ode's flow adds,** in AUROC. Without it the model is logistic regression. With "
    "one Euler step it is an MLP of equal size.",
)

# %%
page.continue_if(page.tested())

# %% [markdown]
# ## Is it our error?
#
# The test suite holds Stop&Hop's loss and gradients to a plain loop written from the equations, and
# checks that no decision sees the future. It holds the ODE block to a closed-form solution, and its
# adjoint to direct gradients. Every claim's test must hold for an oracle and not for a null model.
# Beyond that, no model should still be improving when its training ends.

# %%
page.table(
    "early-longer",
    frames.crossed(
        run,
        run.table("early-areas", variant="longer", against_variant="main"),
        ["dataset"],
        "method",
        True,
    ),
    "**Area gained by longer training.**",
)
page.table(
    "early-training",
    frames.columns(
        run,
        run.table("early-training", variant="main", method=["stop-and-hop", "earliest"]),
        dataset="Data",
        method="Method",
        models="Models",
        diverged="Diverged",
        epochs="Most epochs",
        epochs_run="Median epochs run",
        still_falling="Share still improving",
    ),
    "**Training of the halting policies.**",
)
networks = run.table("node-training", dataset=[roles.notes, images, "goemotions", "mnist"])
if len(networks):
    networks = networks[networks["epochs"].notna()]
page.table(
    "node-training",
    frames.columns(
        run,
        networks,
        dataset="Data",
        method="Model",
        variant="Variant",
        grid_points="Grid points",
        epochs="Epochs",
        late_gain="Late gain",
        dopri5_gap="Gap to dopri5",
        seconds="CPU seconds",
    ),
    "**Training of the networks.** The late gain is what the last third of training added to the "
    "best validation score. The gap is the largest in probability between our solver and dopri5.",
)

# %% [markdown]
# ## Departures from the papers
#
# `provenance.json` has every setting, and `docs/methods/` the equations.
#
# **Stop&Hop**
#
# - The text that we had lacks the numbered equations. Ours follow its prose, GRU-D and EARLIEST. No
#   code comes from the authors' release. `docs/methods/stop-and-hop.md` compares the two.
# - The paper gives no epochs, σ, grid of λ or first hop mean. The learning rate, the weight decay
#   and the first hop mean are tuned on validation data; then the knob is swept.
# - Observations are averaged in equal bins of time. The first decision comes after one bin. A halt
#   may fall within a bin, and never sees anything later than itself.
# - The stop logit starts low, so that an untrained policy waits long enough to see a signal.
#   Gradients are clipped, and the decisions per series are capped.
# - ExtraSensory is cut in time, with a gap, so that no minute is on both sides. Windows are never
#   repeated to match the paper's counts. An episode is tested only if a window around it has 75
#   recorded minutes.
# {% if run.row("early-datasets", dataset="running") is not none %}
#   This run tests {{ run.row("early-datasets", dataset="running").independent_units }} running
#   episodes.
# {% endif %}
# - Lines between operating points are straight. For accuracy that is what mixing two models at
#   random would give; for AUROC it is an approximation.
#
# **Neural ODE**
#
# - NHAMCS‡ visits are written out as sentences in our own wording.
# - The paper gives no vocabulary, split, optimiser or training length. The neural ODE reads only
#   the commonest words, since W grows with their square.
# - Large sets of notes afford the neural ODE few epochs and one grid point; the
#   [table of training](#node-training) has both.
#   Its training multiplies in bfloat16 where the processor can.
# - BERT is fine-tuned for one epoch on part of one split of admission, and is a frozen encoder on
#   the other three tasks. The much smaller MiniLM serves only in the test of saliency.
# - The paper trains with dopri5. We train with the cheapest solver that agrees with it, and check
#   each trained model against dopri5.
# - The paper does not name its MRI data. We use the common four-stage set, scaled down, with a
#   class-balanced loss. Its subjects are model-labelled.
# - The CNN is small, and neither it nor the VGG is pretrained, so they may understate their kind.
#   The VGG has its full width with images split at random, and is narrow with subjects held out.
#   We raised its training length after a first run had been scored, since it had not settled.
# - CPU times come from a machine that may have run other jobs. Slopes and ratios travel better
#   than seconds.

# %%
page.continue_if(True)

# %% [markdown]
# ## What made this report
#
# {% set made = run.provenance %}
# Commit {{ (made.commit or "unknown")[:12] }}{{ ", with uncommitted changes" if made.dirty }}, seed
# {{ run.config.seed }} and {{ run.config.bootstrap }} resamples, on {{ made.hardware.cpu }} with
# {{ made.hardware.cores }} cores. Versions:
# {% for name, version in made.versions.items() %}
# {{ name }} {{ version }}{{ "." if loop.last else "," }}
# {% endfor %}

# %%
if len(jobs := pd.DataFrame(run.provenance["jobs"])):
    cost = pd.concat([jobs, jobs.assign(rule="all")]).groupby("rule", sort=False)
    cost = pd.DataFrame(
        {
            "Jobs": cost.size(),
            "Minutes": cost["seconds"].sum() / 60,
            "CPU minutes": cost["cpu_seconds"].sum() / 60,
            "Longest job, minutes": cost["seconds"].max() / 60,
            "Peak memory, MB": cost["peak_mb"].max(),
        }
    )
    page.table(
        "cost",
        cost.rename_axis("Rule"),
        "**Cost,** as the sum of the jobs' times. Minutes on the clock grow where other work "
        "shares the cores. CPU time is sampled, and so a lower bound.",
    )
