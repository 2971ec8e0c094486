# %%
from pathlib import Path

import pandas as pd

from contime.study.analysis.verdicts import VERDICTS
from contime.study.names import method_name
from contime.study.report import frames
from contime.study.report.page import Page

# %% tags=["parameters"]
results = "results/quick"

# %%
page = Page(results)
run = page.results
roles = page.roles
outcomes = [verdict for verdict in VERDICTS if verdict in set(run.claims["verdict"])]
missing = pd.Series(run.provenance["missing"], dtype=str)


def area(dataset, variant="main", against="stop-and-hop", method="stop-and-hop", on="main"):
    """One curve's lead in area over another, or None."""
    pair = {"method": method, "variant": variant, "against": against, "against_variant": on}
    return run.row("early-areas", dataset=dataset, **pair)


def score(dataset, metric, variant="main", method="neural-ode"):
    row = run.row("node-scores", dataset=dataset, method=method, variant=variant, metric=metric)
    return "–" if row is None else f"{row['value']:.3f}"


def lead(row):
    return frames.interval(row, signed=True)


preset = area("physionet", against="preset")
leads = {name: area(name, against="preset") for name in ("uniform", "early", "late", "bimodal")}
ahead = [run.title(name) for name, row in leads.items() if row is not None and row["low"] > 0]
hopping = run.table("early-areas", variant="no-hops", against="stop-and-hop")
ours = area("physionet", method="lookahead")
rule = area("physionet", method="lookahead", against="preset", on="lookahead-classifier")
texts = [*roles.tasks(), "goemotions"]
flow = run.table("node-gaps", dataset=texts, method="latent-ode", variant="main", other="no-flow")
models = run.table("node-training", dataset=roles.notes).to_dict("records")
undertrained = sorted({method_name(m["method"]) for m in models if m.get("undertrained") is True})
helped = int((flow["low"] > 0).sum()) if len(flow) else 0

# %% [markdown]
# # Two papers on continuous-time classifiers, reproduced
#
# We rebuilt *Stop&Hop*, which learns when to classify an irregular series, and a study of neural
# ODEs as clinical classifiers, and tested {{ run.claims | length }} claims.
# {% if run.provenance.protocol == "quick" %}
# This is the **quick protocol**: with few splits and short training, its verdicts are provisional.
# {% else %}
# This is the **{{ "full" if run.provenance.protocol == "paper" else run.provenance.protocol }}
# protocol**.
# {% endif %}
#
# {% for why, names in missing.groupby(missing) %}
# > **Not run: {{ names.index | listed }}.** {{ why }}
#
# {% endfor %}
# ## Verdicts
#
# <sub>‡ On stand-in data, here and everywhere. † Our check of what a paper only implies.
# ° An [amended](#amendments) test; the original gives the same verdict unless stated.
# Each claim links to its test and evidence.</sub>
#
# ## Findings
#
# {% if page.ran("S1") %}
# - **Stop&Hop {{ page.does("S1", "give the best trade-off") }} on PhysioNet**
#   {{ page.measure("S1") }}.
# {% endif %}
# {% if page.ran("S13") %}
# - **Its learned halting {{ page.does("S13", "beat a preset time") }} on PhysioNet**
#   {{ page.measure("S13") }}.
# {% elif preset is not none %}
# - **Its learned halting {{ frames.side(preset, "beats", "loses to", "is not shown to beat") }} a
#   preset time on PhysioNet:** the lead in area is {{ lead(preset) }}.
# {% endif %}
# {% for _, row in hopping.iterrows() %}
# - **Hopping {{ frames.side(row, "hurts", "helps", "is not shown to help") }} on
#   {{ run.title(row.dataset) }}:** deciding after every bin changes the area by {{ lead(row) }}.
# {% endfor %}
# {% if ours is not none %}
# - **Our lookahead {{ frames.side(ours, "beats", "loses to", "is not shown to beat") }} Stop&Hop on
#   PhysioNet,** with a lead of {{ lead(ours) }}. It has a classifier of its own.
# {% if rule is not none %}
#   Over preset times on that classifier, its halting rule changes the area by
#   {{ lead(rule) }}.
# {% endif %}
# {% endif %}
# {% if page.ran("N2") %}
# - **The neural ODE {{ page.does("N2", "beat logistic regression") }} on admission**
#   {{ page.measure("N2") }}.
# {% endif %}
# {% if page.ran("N10") %}
# - **Its MRI score {{ page.does("N10", "transfer to new subjects") }}:** balanced accuracy is
#   {{ score("alzheimer", "balanced_accuracy") }} with slices split at random and
#   {{ score("alzheimer", "balanced_accuracy", "by-subject") }} with subjects held out, on
#   {{ run.title("alzheimer") }}. The subjects are model-labelled, from the slices' similarity.
# {% endif %}
#
# ## How we tested
#
# Code applies each test to stored predictions on test rows, over {{ run.config.splits }}
# split{{ "s" if run.config.splits > 1 }}, or fewer where a table says so.
# Settings, epochs and thresholds are chosen on validation
# rows. Brackets hold 95% intervals from a paired bootstrap of
# splits and independent
# units: series, patients, subjects or episodes.
#
# "A beats B" **holds** if the interval of A − B lies above 0, and **does not hold** if it reaches
# 0 and ends under 0.005. "Within d" holds if the interval lies inside ±d, and does not hold if it
# lies wholly outside. Anything else is **inconclusive**. A claim of several parts holds if all do
# and fails if one does; we print the deciding part.
#
# We had both papers' texts but not their plots, so no curve here is theirs. Where their data needs
# credentials, is not named or was open to us only in part, [other data](#data) stands in. There,
# compare orderings and gaps with the papers', never absolute values.
#
# ## Stop&Hop
#
# An early classifier watches an irregular series and chooses when to stop and predict. The paper
# [1] claims that learning when to stop, and how far to hop before deciding again, gives the best
# trade-off between earliness and accuracy. Four methods use a GRU-D encoder, and each has a knob:
#
# - **Stop&Hop** learns by REINFORCE whether to stop and, if not, how far to hop. Its knob is λ,
#   the weight of earliness.
# - **EARLIEST** learns whether to stop at each observation, with the same λ.
# - **E-GRU** stops once the top class passes a threshold.
# - **Preset** stops every series at one time. The paper shows it on synthetic data only.
#
# Sweeping a knob gives a curve of score against mean halting time. Two curves are compared by their
# **area** over the times that both cover, divided by that range's width, so a lead in area is a
# mean lead in AUROC or accuracy.
#
# ### Real data
#
# The paper has Stop&Hop highest everywhere on three tasks: death in hospital (PhysioNet), and
# walking and running from a phone's accelerometer (ExtraSensory). Hundreds of overlapping windows
# can hold one and the same walk, so we split ExtraSensory in time and count episodes as the
# independent units. Running is drawn here only if one of the paper's methods beats chance on it;
# otherwise it is [in the supplement](#early-pooled).

# %%
page.figure(
    "early-real",
    "**AUROC against halting time (the paper's Figure 4).** Higher and further left is better. "
    "All methods are tested on the same series, so judge a gap by the "
    "[paired differences](#early-areas).",
)

# %% [markdown]
# The authors' release departs from their paper. It averages the wait penalty where the paper sums
# it, and lets no policy gradient reach the encoder. On PhysioNet it freezes a pretrained encoder
# and classifier. Our variant `released` follows it in these three points, and a claim holds if it
# holds under either. With one frozen classifier, the methods agree at full length by
# construction.

# %%
page.figure(
    "early-released",
    "**The authors' set-up beside the paper's.** The black curve is the model as published.",
)

# %% [markdown]
# ### Does the hop matter?
#
# The published loss charges for each decision and never for a hop's length, so a longer hop is
# free. A hop mean at 0 gets no gradient through its ReLU: hops are then noise, and only the stop
# policy learns.
# {% set means = run.table("early-hops") %}
# {% if "hopping" in means %}
# {% set means = means[means.variant == "main"] %}
# The [hop mean](#early-hop-means) ends above 0 in {{ means.hopping.sum() }} of our
# {{ means.models.sum() }} models.
# {% endif %}
# {% if page.ran("S12") %}
# Learning it {{ page.does("S12", "help on PhysioNet and BiModal alike") }}
# {{ page.measure("S12") }}.
# Whatever it does to the curve, a hop may [save decisions](#early-decisions).
# {% endif %}

# %%
page.figure(
    "early-hops",
    "**Stop&Hop with less of its hop.** If hopping helps, the black curve lies above the others. "
    "The supplement has [every ablation](#early-ablations).",
)

# %% [markdown]
# ### Synthetic data
#
# In each synthetic series one observation gives the class away. The oracle stops exactly there, so
# no method can be right on every series any earlier.
# {% if page.ran("S9") %}
# Stop&Hop {{ page.does("S9", "beat a preset time on every set") }} {{ page.measure("S9") }}.
# {% if ahead and run.claims.verdict.S9 != "holds" %}
# It does on {{ ahead | listed }}.
# {% endif %}
# {% endif %}
# {% if page.ran("S10") %}
# Stop&Hop {{ page.does("S10", "halt later when signals come later") }} {{ page.measure("S10") }}.
# {% endif %}
# {% if page.ran("S11") %}
# At the paper's λ it {{ page.does("S11", "match BiModal's signal times") }}
# {{ page.measure("S11") }}. Beside a reward of ±1, so small a λ puts almost no price on waiting.
# {% endif %}

# %%
page.figure(
    "early-synthetic",
    "**Accuracy against halting time (the paper's Figure 7).** The paper has Stop&Hop above "
    "Preset, and draws no other method. A band also covers the spread between seeds, which can "
    "halt at very different times under one λ.",
)
page.figure(
    "early-bimodal",
    "**BiModal (the paper's Figure 8).** In (b), a method that halts at the signals follows the "
    "thick line.",
)

# %% [markdown]
# ### Our method: lookahead
#
# `lookahead` is not in the paper, and does not share Stop&Hop's classifier. It scores each prefix
# with trees and a linear model on running features, and with causal convolutions where validation
# favours them. It stops when the expected gain from waiting, learned on held-out series, no longer
# pays for the time. One fit gives the whole curve.
#
# The idea is not new. ECONOMY [3] stops by the expected cost of error and delay at later times.
# CALIMERA [4] learns the cost of waiting by regression, backwards in time, as Longstaff and
# Schwartz [5] do to price options. lookahead applies that induction to irregular series, and to
# every price of delay at once. `docs/methods/lookahead.md` gives the sources of its features.
# {% set targets = run.table("early-targets", method="lookahead") %}
# {% if targets | length %}
# Of [{{ targets | length }} targets](#early-targets) set before it was built, it meets
# {{ (targets.outcome == "met").sum() }} and misses {{ (targets.outcome == "missed").sum() }}.
# {% endif %}

# %%
page.figure(
    "early-classifier",
    "**The halting rule apart from the classifier.** The gap between two curves on one classifier "
    "is the rule's own gain.",
)
if (peers := Path("docs/peers.csv")).is_file():
    page.table(
        "peers",
        pd.read_csv(peers, dtype=str),
        "**lookahead beside its peers,** on regular series from the UCR archive. A lower cost is "
        "better. These figures are the benchmarks', not this run's; `docs/peers.md` has the "
        "method.",
    )

# %% [markdown]
# ## Neural ODE classifiers
#
# The paper [2] lets a note's TF-IDF vector, or an image's pixels, flow along
# dx/dt = ReLU(W x + b), and classifies where it ends. It claims accuracy near that of opaque
# models, explanations through saliency and the vector field, and stable, cheap training. We test
# its six tables and two figures, and turn the arguments of its appendix into measurements.
#
# ### Hospital outcomes
#
# Accuracy says little about a rare outcome, so read it beside the majority class and AUROC. The
# paper's notes are from MIMIC-IV-ED, which needs credentials. The supplement has
# [discharge location](#node-discharge), [mortality](#node-mortality) and [ICU need](#node-icu).
# {% if undertrained %}
# **Undertrained here: {{ undertrained | listed }}.** Such a baseline falls too far below logistic
# regression, so no claim rests on it.
# {% endif %}

# %%
page.table(
    "node-admission",
    frames.benchmark(run, roles.notes),
    f"**Admission (the paper's Table 1).** {run.title(roles.notes)}.",
)

# %% [markdown]
# The paper's top words for admission include "diagnostic" and "insurance". Diagnoses are made after
# triage, and MIMIC records insurance only for admitted patients. So we write each visit out twice:
# with what is known at triage, which is our headline, and with its diagnoses and drugs too.
# {% if page.ran("N7") %}
# The triage score {{ page.does("N7", "match the whole visit's") }} {{ page.measure("N7") }}.
# {% endif %}

# %%
page.figure(
    "node-hindsight",
    "**What the rest of the visit adds.** The distance between a model's two marks is the part of "
    "its score that could not be had at triage.",
)

# %% [markdown]
# ### Images
#
# The paper ranks four models on stages of Alzheimer's disease ([its Table 3](#node-mri)), and does
# not say how it split the images. In the common four-stage set, slices of one brain are near
# copies, so after a random split a model can name the stage by recognising the subject. We also
# hold whole subjects out. The set names no subjects; ours are model-labelled. Copying the label of
# the nearest training image needs no training, so a model should be judged against that.

# %%
page.figure(
    "node-subjects",
    "**Balanced accuracy on images.** Further right is better.",
)

# %% [markdown]
# ### Explanations
#
# {% if page.ran("N6") %}
# Saliency {{ page.does("N6", "find the words that decide") }} {{ page.measure("N6") }}.
# {% endif %}
# {% if page.ran("N18") %}
# It {{ page.does("N18", "match the sequence models' in faithfulness") }} {{ page.measure("N18") }}.
# {% endif %}
# {% if page.ran("N8") %}
# The field {{ page.does("N8", "lead each class to an attractor") }} {{ page.measure("N8") }}.
# {% endif %}
# A ReLU field is never negative, so no weights can pull a state back from every side. TF-IDF
# discards the [order of words](#node-order) before the ODE starts.

# %%
page.figure(
    "node-field",
    "**Fields in two dimensions (the paper's Figure 1).** Each state has two coordinates, so the "
    "field is the model itself. Test rows flow from hollow marks to filled ones, coloured by true "
    "class, over the head's probability. An attractor is marked only if a class comes to rest.",
)

# %% [markdown]
# ### Stability and cost
#
# The appendix argues that gradients neither explode nor vanish, but the adjoint solves a linear
# equation, whose solutions can grow exponentially in time.
# {% if page.ran("N12") %}
# The gradient {{ page.does("N12", "stay within a factor of 100") }} {{ page.measure("N12") }}.
# {% endif %}
# It also counts time as linear in the state's size, though each evaluation multiplies by a square
# matrix.
# {% if page.ran("N14") %}
# Measured cost {{ page.does("N14", "follow that count") }} {{ page.measure("N14") }}.
# {% endif %}

# %%
page.figure(
    "node-gradients",
    "**Gradients (the paper's A.3)** of the log-odds with respect to the input, as trained weights "
    "are stretched. Lines are means over seeds, and any shading their range. The claim needs the "
    "black line to stay in the green band. The RNN has the same weights.",
)

# %% [markdown]
# ### Our model: latent-ode
#
# `latent-ode` projects its input to a small state, starts as logistic regression and learns a flow
# on top. It is not the Latent ODE of Rubanova et al. [6], which models irregular time series.
# {% if flow | length and not helped %}
# **On text it is a negative result:** the flow [adds nothing](#node-no-flow) that we can measure to
# the regression that it starts from, on any of {{ flow.dataset.map(run.title) | listed }}.
# {% elif flow | length %}
# The supplement gives [what the flow adds](#node-no-flow) on each task.
# {% endif %}

# %%
page.figure(
    "node-ours",
    "**latent-ode's lead over other models,** paired on the same test rows. Right of the line, "
    "ours is ahead.",
)

# %%
own = [name for name in run.own if name in set(run.metrics["dataset"])]

# %% [markdown]
# {% if own %}
# ## Your own data
#
# These results use the same splits, tuning and intervals as the papers' data. They decide no claim,
# and they stay out of the published snapshot unless you allow them.
# {% endif %}

# %%
if len(areas := run.table("early-areas", dataset=own, method="lookahead", variant="main")):
    page.figure(
        "own-series",
        "**Your series.** A learned rule is worth having only where it lies above Preset.",
    )
    rivals = areas[areas["against_variant"] == "main"]
    page.table(
        "own-areas",
        frames.crossed(run, rivals, ["dataset"], "against", signed=True),
        "**lookahead's lead in area** over each other method.",
    )
if len(notes := run.table("node-scores", dataset=own, variant=["main", "subsample"])):
    page.table(
        "own-notes",
        frames.crossed(run, notes, ["dataset", "method", "variant"], "metric"),
        "**Your notes.**",
    )

# %% [markdown]
# ## Amendments
#
# The tests were fixed before the first published run. A review of that run found tests that a null
# model passes, one that the oracle fails, and set-ups unfair to the papers. These amendments were
# fixed after it, and before any of the papers' models was scored on PhysioNet's set B or the added
# ExtraSensory users.
#
# - **All claims.** Bounds are compared with a tolerance of 1e-9. A test must fail for a null model
#   and hold for the oracle, and a test of agreement holds only where the models beat chance.
#   Intervals resample splits or seeds too. An ordering against a baseline that we made smaller than
#   the paper's is inconclusive.
# - **Stop&Hop.** The headline model always learns its hop. A claim holds if it holds for that
#   model or for `released`, the authors' own set-up. That is two chances, so it takes a 97.5%
#   interval. Areas are taken per split. A curve needs six points and no gap in halting time above
#   0.25; a chord across a wider gap is dashed.
# - **Its data.** Where the config turns it on, set B joins PhysioNet's test rows in every PhysioNet
#   result, and S1, S4 and S5 give the test rows alone beside. S5 runs each method to the end.
#   ExtraSensory is tested in blocked folds (S2, S3, S6), and pooled Walking replaces Running for λ
#   and σ (S7, S8). Halts and signals share one grid, and halts must
#   follow their own series' signals, since shuffled halts passed without that (S11).
# - **Neural ODE.** "Comparable" needs AUROC as well as accuracy, against the best baseline of any
#   vocabulary (N1, N3–N5). N2 is against the best logistic regression. The MRI set counts as a
#   stand-in (N9). An LSTM or encoder more than 0.02 AUROC below logistic regression on admission is
#   undertrained, and decides nothing.
# - **New checks.** Learning the hop helps (S12), learned halting beats a preset time on real data
#   (S13), and the ODE's saliency is as faithful as the sequence models' (N18).
#
# **Known beforehand.** Pilots on the same data had shown the direction of N7, N10 and S11. A frozen
# encoder was piloted on set A's splits, and the released lookahead was scored once on set B. N13
# failed at 40 epochs before it was run at 80.
# The quick protocol, which never reads set B, was run on the amended tests while they were built.
# The hop mean's start and the λ grids were then set by halting times on validation rows, and the
# intervals were widened after a simulation with no true lead. Set B has been scored in two runs of
# the amended tests; nothing was chosen on its scores.
#
# ## Limits
#
# - A claim that does not hold failed in our implementation, with
#   [our choices](#departures-from-the-papers) where its paper is silent. That is evidence against
#   it, not proof. The supplement asks whether [we erred or undertrained](#is-it-our-error).
# - Settings that no grid tunes, and the design of our two methods, come from trials on training and
#   validation rows. Some of those are test rows of other splits.
# - Stop&Hop's training samples its actions, so even a change in rounding gives other models. S7 is
#   that close: it held in one full run and was inconclusive in another, with the same seeds.
# - NHAMCS‡ notes are short, made from coded fields, and have no patient id. A verdict on them need
#   not carry over to MIMIC-IV-ED; `data.mimic` in the config runs the same tests there.
# - The rarest MRI stage has two subjects, so scores on new subjects are coarse.
# - This is research software, not for clinical decisions.
#
# ## References
#
# 1. Hartvigsen, Gerych, Thadajarassiri, Kong and Rundensteiner. *Stop&Hop: Early Classification of
#    Irregular Time Series.* CIKM 2022, doi:10.1145/3511808.3557460.
# 2. *Exploring Neural Ordinary Differential Equations as Interpretable Healthcare Classifiers.*
# 3. Achenchabe, Bondu, Cornuéjols and Dachraoui. *Early classification of time series: Cost-based
#    optimization criterion and algorithms.* Machine Learning 110(6), 2021.
# 4. *CALIMERA: A new early time series classification method,* as implemented in
#    [ml_edm](https://github.com/ML-EDM/ml_edm).
# 5. Longstaff and Schwartz. *Valuing American Options by Simulation: A Simple Least-Squares
#    Approach.* 2001, doi:10.1093/rfs/14.1.113.
# 6. Rubanova, Chen and Duvenaud. *Latent ODEs for Irregularly-Sampled Time Series.* 2019.
