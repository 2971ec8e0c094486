# %%
import pandas as pd

from contime.study.names import encoder_name, method_name
from contime.study.papers.stop_and_hop import published
from contime.study.papers.stop_and_hop.published import SYNTHETIC
from contime.study.report import frames, leaderboard
from contime.study.report.page import Page

# %% tags=["parameters"]
results = "results/quick"

# %%
page = Page(results)
run = page.results
roles = page.roles
claims = run.claims
theirs = claims[~claims["ours_check"]]
missing = pd.Series(run.provenance["missing"], dtype=str)
splits = run.metrics.groupby("dataset")["split"].nunique()
seeds = run.metrics["seed"].nunique()


def area(dataset, variant="main", against="stop-and-hop", on="main", method="stop-and-hop"):
    """One curve's lead in area over another, or None."""
    pair = {"method": method, "variant": variant, "against": against, "against_variant": on}
    return run.row("early-areas", dataset=dataset, **pair)


def score(dataset, metric, variant="main", method="neural-ode"):
    row = run.row("node-scores", dataset=dataset, method=method, variant=variant, metric=metric)
    return "–" if row is None else f"{row['value']:.3f}"


def hop_mean(variant, dataset="bimodal"):
    """The median hop mean after the first epoch and after the last, or nothing."""
    rows = run.table("early-hop-training", dataset=dataset, variant=variant)
    return [f"{value:.2f}" for value in rows["value"].iloc[[0, -1]]] if len(rows) else []


def decisions(variant, dataset="bimodal"):
    row = run.row("early-decisions", dataset=dataset, variant=variant)
    return "" if row is None or pd.isna(row["value"]) else f"{row['value']:.1f}"


def rules_named(rows):
    return [
        f"{method_name(row.method)} on {encoder_name(row.encoder)} for {run.title(row.dataset)}"
        for row in rows.itertuples()
    ]


leads = {name: area(name, against="preset") for name in SYNTHETIC}
wins = [run.title(name) for name, row in leads.items() if row is not None and row["low"] > 0]
starts = run.table("early-hops", dataset=SYNTHETIC, variant="main")
halts = run.table("early-halting", variant="main", line=["published", "closest"])
learning = area("bimodal", "learned-hop", on="no-learned-hop")
priced = area("bimodal", "time-priced", on="learned-hop")
repaired = area("bimodal", "time-priced", on="no-learned-hop")
priced_on_physionet = area("physionet", "time-priced", on="no-learned-hop")
learning_over_preset = area("early", "learned-hop", "preset")
main_over_preset = area("physionet", against="preset")
no_hops = run.table(
    "early-areas", variant="no-hops", against="stop-and-hop", against_variant="main"
)
rules = run.table("early-encoders")
ahead, behind = (rules.query(side) if len(rules) else rules for side in ("low > 0", "high < 0"))
ours = area("physionet", method="lookahead")
texts = [*roles.tasks(), "goemotions"]
flow = run.table("node-gaps", dataset=texts, method="latent-ode", variant="main", other="no-flow")
models = run.table("node-training", dataset=roles.notes).to_dict("records")
undertrained = sorted({method_name(m["method"]) for m in models if m.get("undertrained") is True})
helped = int((flow["low"] > 0).sum()) if len(flow) else 0

page.continue_if(page.tested())

# %% [markdown]
# # Two papers on continuous-time classifiers, reproduced
#
# We rebuilt the models of two papers and tested {{ theirs | length }} of their claims, with
# {{ (claims | length) - (theirs | length) }} checks of our own. Of the papers' claims,
# {{ frames.tally(theirs) }}. A claim holds or fails only where a 95% interval says so, and is
# otherwise inconclusive.
#
# The first paper, *Stop&Hop* [1], classifies a time series, such as an ICU stay, before it has
# ended. At each decision its model either stops and predicts, or waits for a stretch of time that
# it chooses, called a **hop**. It is compared with other **halting rules**, or ways to choose when
# to stop: EARLIEST learns when to stop but cannot hop, E-GRU stops once it is confident, and
# **Preset** stops every series at the same time. We add a rule of our own, lookahead.
# Stopping later is more accurate, so each method has a curve of its score against its stopping
# time. The **area** of a curve is its mean height, and a lead in area of 0.01 is one point of
# accuracy or AUROC (the area under the ROC curve) at equal earliness.
#
# The second paper [2] classifies clinical notes and brain images with a **neural ODE**, a network
# whose input flows along a learned vector field before it is classified. It claims the accuracy of
# opaque models, with explanations that can be read.
#
# {% if run.provenance.protocol != "paper" %}
# > **This is the {{ run.provenance.protocol }} protocol, and not the full study.** With other
# > training and fewer splits and seeds, many verdicts differ. The full study's report is
# > `reports/published/README.md` in contime's repository.
#
# {% endif %}
# {% for why, names in missing.groupby(missing) %}
# > **Not run: {{ names.index | listed }}.** {{ why }}
#
# {% endfor %}
# Below, brackets hold a claim's deciding quantity and its interval. That is widened to 97.5% where
# either of two versions of Stop&Hop may pass. ‡ marks data that stands in for the paper's.
#
# ## Findings
#
# {% if page.ran("S1") %}
# - **Stop&Hop {{ page.does("S1", "beat both EARLIEST and E-GRU") }} on ICU stays** from PhysioNet
#   {{ page.measure("S1") }}.
# {% if main_over_preset is not none %}
#   There it {{ frames.compared(main_over_preset, "a preset time") }}.
# {% endif %}
# {% endif %}
# {% if page.ran("S9") %}
# - **It {{ page.does("S9", "beat a preset time on all four synthetic sets") }},** named
#   Uniform, Early, Late and BiModal {{ page.measure("S9") }}.
# {% if starts | length %}
#   In {{ starts.started_at_zero.sum() }} of {{ counted(starts.splits.sum(), "split") }} of those,
#   validation data prefers a hop that starts at 0, and so never learns its length.
# {% endif %}
# {% endif %}
# {% if learning is not none %}
# - **On BiModal, a Stop&Hop that learns how far to hop
#   {{ frames.compared(learning, "one whose hop cannot learn") }}** in area.
# {% endif %}
# {% if priced is not none and repaired is not none %}
# - **With a charge for the time taken, our own change, it
#   {{ frames.compared(priced, "the same model without the charge") }}.** So charged, it
#   {{ frames.compared(repaired, "the one whose hop cannot learn") }}.
#   We chose the charge on BiModal.
# {% if priced_on_physionet is not none %}
#   On PhysioNet it
#   {{ frames.compared(priced_on_physionet, "the one whose hop cannot learn") }}.
# {% endif %}
# {% endif %}
# {% if no_hops | length %}
# - **Our variant that never hops, and decides at every time step, beats Stop&Hop on
#   {{ (no_hops.low > 0).sum() }} of {{ counted(no_hops | length, "data set") }}** in area, and
#   trails it on {{ (no_hops.high < 0).sum() or "none" }}.
# {% endif %}
# {% if ahead | length %}
# - **On ICU data, a halting rule beats a preset time in {{ ahead | length }} of
#   {{ counted(rules | length, "comparison") }}** on a shared classifier, and trails it in
#   {{ behind | length or "none" }}. The best is
#   {{ rules_named(ahead.nlargest(1, "value"))[0] }}, with a lead of
#   {{ "%.3f" | format(ahead.value.max()) }} in AUROC.
# {% elif rules | length %}
# - **On ICU data, no halting rule is shown to beat a preset time,** in
#   {{ counted(rules | length, "comparison") }} on a shared classifier.
# {% endif %}
# {% if page.ran("N2") %}
# - **The neural ODE {{ page.does("N2", "beat logistic regression") }}** at predicting admission
#   from a triage note {{ page.measure("N2") }}.
# {% endif %}
# {% if page.ran("N10") %}
# - **Its MRI score {{ page.does("N10", "transfer to new subjects") }}:** balanced accuracy is
#   {{ score("alzheimer", "balanced_accuracy") }} with slices split at random and
#   {{ score("alzheimer", "balanced_accuracy", "by-subject") }} with subjects held out, on
#   {{ run.title("alzheimer") }}. The subjects are model-labelled, from the slices' similarity.
# {% endif %}
# {% for letter, paper in [("S", "Stop&Hop"), ("N", "the neural ODE")] if page.held(letter) %}
# - **What holds for {{ paper }}:** {{ page.held(letter) | listed }}.
# {% endfor %}
#
# ## Verdicts
#
# Each id leads to its test and numbers, and each claim to its figure. S is Stop&Hop and N the
# neural ODE. `released` is Stop&Hop with three choices of its authors' code.

# %%
page.table("papers-claims", page.verdicts(checks=False), "**The papers' claims.**")
page.table("our-checks", page.verdicts(checks=True), "**Our own checks (†).**")

# %% [markdown]
# ## How we tested
#
# Code applies each test to stored predictions on test rows. This run has
# up to {{ counted(splits.max(), "split") }} of each data set, and trains
# {{ "each model once" if seeds == 1 else "halting policies from up to %d seeds" | format(seeds) }}
# on a split. Settings, epochs and thresholds are chosen on validation rows. Brackets hold 95%
# intervals from a paired bootstrap of splits, seeds and independent units, which are series,
# patients, subjects or episodes.
#
# "A beats B" **holds** if the interval of A − B lies above 0, and **does not hold** if it reaches
# 0 and ends under 0.005. "Within d" holds if the interval lies inside ±d, and does not hold if it
# lies wholly outside. Anything else is **inconclusive**. A claim of several parts holds if all do
# and fails if one does; we print the deciding part.
#
# We had both papers' texts but not their plots, so no curve here is theirs. Where their data needs
# credentials, is not named or was open to us only in part, [other data](#data) stands in. There,
# compare orderings and gaps with the papers', never absolute values.

# %%
page.continue_if(page.tested("S"))

# %% [markdown]
# ## Stop&Hop
#
# An **encoder** sums up a series so far, a classifier reads that summary, and a halting rule says
# when to stop. The paper's encoder is GRU-D, a recurrent network for irregular series. Each rule
# has a knob that trades accuracy for earliness, and sweeping it gives the rule's curve.
#
# - **Stop&Hop** learns by reinforcement whether to stop and, if not, how far to hop. Its knob is
#   λ, a charge for each decision to wait.
# - **EARLIEST** learns whether to stop at each observation, with the same λ.
# - **E-GRU** stops once the likeliest class passes a threshold.
# - **Preset** stops at a fixed time. The paper shows it on synthetic data only.
# - **lookahead** is ours. Its classifier is built on trees, and it stops when the expected gain
#   from waiting no longer pays for the time, as ECONOMY [3] and CALIMERA [4] do. It learns that
#   gain backwards in time, after Longstaff and Schwartz [5].
#
# Two curves are compared for each split and seed, over the times that both cover. Choosing at
# random between two models reaches any accuracy on the line between them, so a curve of accuracy
# keeps only the models on its upper concave hull, found on validation data.
#
# We test the paper's claims on its model as described (`main`), and with three choices of the
# authors' code (`released`). Those are a mean in place of a sum in the charge for waiting, no
# policy gradient in the encoder, and a frozen encoder on PhysioNet. A claim holds if it holds for
# either with a 97.5% interval, and fails only if it fails for both.
#
# ### Do the synthetic results reproduce?
#
# In each synthetic series one observation, the signal, gives the class away. It comes at any time
# (Uniform), early, late, or either early or late (BiModal). An oracle stops exactly there.
# {% if page.ran("S9") %}
# Stop&Hop {{ page.does("S9", "beat a preset time on every set") }}.
# {% if wins and claims.verdict.S9 != "holds" %}
# As `main`, it does on {{ wins | listed }}.
# {% endif %}
# {% endif %}
# {% if learning_over_preset is not none %}
# With a hop that learns its length, on Early it
# {{ frames.compared(learning_over_preset, "Preset") }}.
# {% endif %}
# {% if page.ran("S10") %}
# Stop&Hop {{ page.does("S10", "halt later when signals come later") }} {{ page.measure("S10") }}.
# {% endif %}

# %%
page.figure(
    "early-synthetic",
    "**Accuracy against halting time (the paper's Figures 7 and 8a).** Higher and further left is "
    "better. Each marked line is the mean height of a method's measured curves.",
)

# %% [markdown]
# The paper also shows halts that match BiModal's signal times almost perfectly, at λ = 3e-6.
# Beside a reward of ±1 for the answer, so small a λ puts almost no price on waiting.
# {% if page.ran("S11") %}
# At that λ, Stop&Hop {{ page.does("S11", "match the signal times") }} {{ page.measure("S11") }}.
# That distance is the widest gap between the two cumulative distributions, and a match needs at
# most 0.1.
# {% if halts | length %}
# **{{ "Another λ does" if "is reproduced" in claims.evidence.S11 else "No λ is shown to" }}
# reproduce the figure.** The closest, picked on test data, brings `main` within
# {{ "%.2f" | format(halts.distance.min()) }}.
# {% endif %}
# {% endif %}

# %%
page.figure(
    "early-bimodal",
    "**When BiModal's series halt (the paper's Figure 8b).** If a model halts at the signals, each "
    "thin line lies on the thick line of its colour.",
)

# %% [markdown]
# ### What does learning the hop do?
#
# A hop's length is drawn around a learned mean, with noise σ, and that mean passes through a ReLU.
# A mean that starts at 0 gets
# no gradient and stays there, so its hops are mere noise (`no-learned-hop`). One that starts at a
# tenth of the timeline can learn (`learned-hop`). The paper gives no start, so `main` takes the one
# that validation data prefers.
# {% if starts | length %}
# On the synthetic sets that was 0 in {{ starts.started_at_zero.sum() }} of
# {{ counted(starts.splits.sum(), "split") }}.
# {% endif %}
#
# The loss charges for each decision and never for a hop's length. A longer hop is therefore free,
# and it makes a right answer likelier, so nothing holds it back from overshooting the signal.
# {% if hop_mean("learned-hop") %}
# On BiModal, the mean of `learned-hop` goes from {{ hop_mean("learned-hop") | join(" to ") }} of
# the timeline between its first epoch and its last.
# {% endif %}
# {% if learning is not none %}
# In area it {{ frames.compared(learning, "no-learned-hop") }}.
# {% endif %}
# {% if hop_mean("learned-hop", "physionet") %}
# On PhysioNet the mean goes from
# {{ hop_mean("learned-hop", "physionet") | join(" to ") }}.
# {% endif %}
# {% if page.ran("S12") %}
# Over the two data sets, learning the hop {{ page.does("S12", "help") }}.
# {% endif %}

# %%
page.figure(
    "early-hop-training",
    "**The hop mean over training,** as a share of the timeline, on validation data. Each line is "
    "the median over splits, seeds and values of λ.",
)

# %% [markdown]
# ### Does a price on time repair it?
#
# Our variant `time-priced` is `learned-hop` with the halting time, times a price, taken off its
# reward. It decides none of the paper's claims.
# {% if hop_mean("time-priced") %}
# On BiModal its hop mean goes from {{ hop_mean("time-priced") | join(" to ") }}.
# {% endif %}
# {% if priced is not none %}
# In area it {{ frames.compared(priced, "learned-hop") }}.
# {% endif %}
# {% if decisions("time-priced") and decisions("no-learned-hop") and decisions("no-hops") %}
# To reach accuracy {{ published.ACCURATE }} it takes {{ decisions("time-priced") }} decisions a
# series, against {{ decisions("no-learned-hop") }} for `no-learned-hop`. A policy that simply
# decides once in every time bin (`no-hops`) takes {{ decisions("no-hops") }}.
# {% endif %}
# {% if page.ran("S14") %}
# Against `no-learned-hop`, the priced hop
# {{ page.does("S14", "save decisions at no cost on all four sets") }}
# {{ page.measure("S14") }}.
# {% endif %}
# {% if priced_on_physionet is not none %}
# On PhysioNet it {{ frames.compared(priced_on_physionet, "no-learned-hop") }}.
# {% endif %}
# {% if no_hops | length %}
# The lead in area of `no-hops` over `main` is {{ frames.ranged(no_hops.value, 3) }}.
# {% endif %}

# %%
page.figure(
    "early-hops",
    "**What hopping gains and saves.** The last panel counts each variant's decisions.",
)
shown = [
    run.table("early-areas", dataset=name, method="stop-and-hop", variant=variant, against="preset")
    for name in (*SYNTHETIC, "physionet")
    for variant in ("main", "released", *published.HOP_VARIANTS)
]
page.table(
    "early-over-preset",
    frames.crossed(run, pd.concat(shown), ["variant"], "dataset", signed=True),
    "**The lead in area over Preset** of each variant of Stop&Hop.",
)

# %% [markdown]
# ### Real data
#
# The paper has Stop&Hop highest everywhere on three tasks: death in hospital (PhysioNet), and
# walking and running from a phone's accelerometer (ExtraSensory‡). Hundreds of overlapping windows
# can hold one and the same walk, so we split ExtraSensory in time and count episodes as the
# independent units. Few episodes give wide intervals.
# {% for id, task in [("S2", "Walking‡"), ("S3", "Running‡")] if page.ran(id) %}
# On {{ task }}, Stop&Hop {{ page.does(id, "lead both rivals") }}.
# {% endfor %}
# {% if page.ran("S4") %}
# On PhysioNet, Stop&Hop {{ page.does("S4", "come near the paper's AUROC of 0.82") }}
# {{ page.measure("S4") }}.
# {% endif %}
# {% if page.ran("S13") %}
# It {{ page.does("S13", "beat a preset time") }} there.
# {% endif %}
# {% if ours is not none %}
# Our lookahead {{ frames.compared(ours, "Stop&Hop") }}, but it has another classifier.
# {% endif %}

# %%
page.figure(
    "early-real",
    "**AUROC against halting time (the paper's Figure 4).** All methods are tested on the same "
    "series, so judge a gap by the [paired differences](#early-areas) and not by the bands.",
)

# %% [markdown]
# ### Does any halting rule beat a preset time on ICU data?
#
# A method can lead through its classifier or through its rule. To isolate the rule, we freeze an
# encoder with its classifier, and compare each rule with Preset on that same one. The full
# protocol's encoders are GRU-D, an ODE-RNN [6], whose state follows a neural ODE between
# observations, and lookahead's trees. Beside death in hospital it predicts sepsis, from a stay's
# first 24 hours.
# {% if rules | length %}
# This run has {{ counted(rules | length, "comparison") }}, and the intervals allow for that many.
# {% if ahead | length %}
# **A rule beats Preset in {{ ahead | length }} of them,** by {{ frames.ranged(ahead.value, 3) }} in
# AUROC: {{ rules_named(ahead) | listed }}.
# {% else %}
# **No rule is shown to beat Preset in any of them.**
# {% endif %}
# Preset is shown to be better in {{ behind | length or "none" }}.
# {% endif %}
# {% if page.ran("S15") %}
# On BiModal, where waiting for the signal pays, Stop&Hop on a frozen ODE-RNN
# {{ page.does("S15", "beat Preset") }} {{ page.measure("S15") }}.
# {% endif %}

# %%
page.figure(
    "early-encoders",
    "**Halting rules against a preset time on the same encoder.** A rule is ahead only if its "
    "whole interval lies right of the line.",
)
page.table(
    "early-rules",
    frames.crossed(run, rules, ["encoder", "method"], "dataset", signed=True),
    "**Each rule's lead in area over Preset,** with intervals that hold together at 95%.",
)

# %%
page.continue_if(page.tested("N"))

# %% [markdown]
# ## Neural ODE classifiers
#
# A neural ODE replaces a network's layers with a differential equation. The paper [2] takes a
# note's TF-IDF vector, or an image's pixels, as the state x, lets it flow along the vector field
# dx/dt = ReLU(W x + b), and classifies where it ends.
#
# ### Hospital outcomes
#
# The paper predicts four outcomes from MIMIC-IV-ED, which needs credentials, so we write out the
# visits of the NHAMCS survey‡ as notes. Accuracy says little about a rare outcome, so the model
# counts as comparable only if neither its accuracy nor its AUROC trails any baseline's by 0.02.
#
# The paper's best baseline is BERT. On a CPU, the full protocol fine-tunes it on only part of the
# admission rows, so it is compared with a neural ODE trained on those same rows. For
# [discharge location](#node-discharge), [mortality](#node-mortality) and [ICU need](#node-icu) it
# is a frozen encoder under logistic regression, which may understate it.
# {% if page.ran("N1") %}
# On admission, the neural ODE {{ page.does("N1", "count as comparable") }}
# {{ page.measure("N1") }}.
# {% endif %}
# {% if page.ran("N2") %}
# It {{ page.does("N2", "beat logistic regression") }}.
# {% endif %}
# {% for id, task in [("N3", "discharge location"), ("N4", "mortality"), ("N5", "ICU need")]
#    if page.ran(id) %}
# On {{ task }}, it {{ page.does(id, "count as comparable") }}.
# {% endfor %}
# {% if undertrained %}
# **Undertrained here: {{ undertrained | listed }}.** Such a baseline falls too far below logistic
# regression, so no claim rests on it.
# {% endif %}

# %%
page.table(
    "node-admission",
    frames.benchmark(run, roles.notes, [name for name in frames.VARIANTS if name != "rich"]),
    f"**Admission (the paper's Table 1).** {run.title(roles.notes)}. We add MiniLM, a small "
    "pretrained encoder, our [latent-ode](#our-model-latent-ode), and a plain network (MLP) of "
    "latent-ode's size.",
)

# %% [markdown]
# The paper's top words for admission include "diagnostic" and "insurance". Diagnoses are made after
# triage, and MIMIC records insurance only for admitted patients. So we write each visit out twice:
# with what is known at triage, which is our headline, and with its diagnoses and drugs too, which
# is the paper's setting.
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
# The paper ranks four models on stages of Alzheimer's disease, and does not say how it split the
# images.
# {% if page.ran("N9") %}
# With images split at random, [its ranking](#node-mri) {{ page.does("N9", "reappear") }}
# {{ page.measure("N9") }}.
# {% endif %}
# But slices of one brain are near copies, so a model can then name the stage by recognising the
# subject. We therefore also hold whole subjects out. The set names no subjects, so ours are
# model-labelled, from the slices' similarity.
# {% if page.ran("N10") %}
# The score {{ page.does("N10", "carry over to new subjects") }} {{ page.measure("N10") }}.
# {% endif %}

# %%
page.figure(
    "node-subjects",
    "**Balanced accuracy on images.** Further right is better. The nearest neighbour copies the "
    "label of the most similar training image, so it shows what memorising alone scores.",
)

# %% [markdown]
# ### Explanations
#
# A word's saliency is its share of the model's log-odds. It is faithful if deleting a note's five
# most salient words moves the prediction more than deleting five others.
# {% if page.ran("N6") %}
# By [that test](#node-deletion), saliency {{ page.does("N6", "find the words that decide") }}
# {{ page.measure("N6") }}.
# {% endif %}
# {% if page.ran("N18") %}
# It {{ page.does("N18", "match both an LSTM's and MiniLM's") }}
# {{ page.measure("N18") }}.
# {% endif %}
#
# The paper also reads its field as having an attractor for each class: a point that draws in the
# states around it. But a ReLU field is never negative, so no coordinate can ever decrease, and no
# weights can pull a state back from every side.
# {% if page.ran("N8") %}
# The trained field {{ page.does("N8", "lead each class to an attractor") }}
# {{ page.measure("N8") }}.
# {% endif %}
# Nor can the model learn the [order of words](#node-order), which TF-IDF discards before the flow
# starts.

# %%
page.figure(
    "node-field",
    "**Fields in two dimensions (the paper's Figure 1).** Each state has two coordinates, so the "
    "field is the model itself. Test rows flow from hollow marks to filled ones, coloured by true "
    "class, over the head's probability.",
)

# %% [markdown]
# ### Stability and cost
#
# The appendix argues that gradients do not explode in training. We record the norm of the field's
# gradient at every update, without clipping.
# {% if page.ran("N12") %}
# It {{ page.does("N12", "stay under 100 times its starting size") }} {{ page.measure("N12") }}.
# {% endif %}
# That is no guarantee: the gradient of an ODE can grow exponentially with its weights and its
# time, and the supplement [stretches both](#node-gradients).
#
# The paper counts time as linear in the rows, the solver's steps and the state's size, though each
# evaluation multiplies by a square matrix.
# {% if page.ran("N14") %}
# [Measured time](#node-scaling) {{ page.does("N14", "follow that count") }}
# {{ page.measure("N14") }}.
# {% endif %}
# {% if page.ran("N19") %}
# The adjoint method finds gradients by a second solve backwards in time, and stores no steps. It
# {{ page.does("N19", "keep memory flat") }} {{ page.measure("N19") }}.
# {% endif %}

# %%
page.figure(
    "node-gradient-norms",
    "**Gradients in training (the paper's A.3).** Each line is one training run on admission. The "
    "claim needs every line to stay under the dashed one.",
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
board = run.table("early-leaderboard")
own = [name for name in run.own if name in set(run.metrics["dataset"])]
page.continue_if(not page.tested())

# %% [markdown]
# # The {{ run.provenance.protocol }} protocol
#
# This run scores {{ counted(run.metrics.method.nunique(), "method") }} on
# {{ counted(splits | length, "data set") }}, with {{ frames.spanned(splits, "split") }} of each.
# It tests none of the two papers' claims; those are in `reports/published/README.md` in contime's
# repository.
#
# {% for why, names in missing.groupby(missing) %}
# > **Not run: {{ names.index | listed }}.** {{ why }}
#
# {% endfor %}
# {% if board | length %}
# An early classifier watches a series and chooses when to stop and predict. Stopping later is more
# accurate, so each method has a curve of its score against its mean halting time.
# {{ leaderboard.explanation(run, board) }}
# The supplement has [every score](#leaderboard).
# {% if "lookahead" in board.method.values %}
# Our lookahead's settings were chosen on PhysioNet's set A and on the UCR sets' training series.
# {% endif %}
# {% endif %}

# %%
if len(board) and not page.tested():
    areas = board[board["metric"] == "area"]
    page.benchmark_figures()
    page.table("areas", leaderboard.scores(run, areas), "**The area under each curve.**")

page.continue_if(own)

# %% [markdown]
# ## Your own data
#
# These results use the same splits, tuning and intervals as the papers' data. They decide no claim,
# and they stay out of the published snapshot unless you allow them.

# %%
if len(series := run.table("early-leaderboard", dataset=own, metric="area")):
    page.figure(
        "own-series",
        "**Your series.** A learned rule is worth having only where it lies above Preset.",
    )
    if page.tested():
        page.table("own-areas", leaderboard.scores(run, series), "**The area under each curve.**")
if len(notes := run.table("node-scores", dataset=own, variant=["main", "subsample"])):
    page.table(
        "own-notes",
        frames.crossed(run, notes, ["dataset", "method", "variant"], "metric"),
        "**Your notes.**",
    )

page.continue_if(page.tested())
on_grid = run.table("early-areas", variant="same-grid", against="lookahead")
on_gru = run.row("early-encoders", dataset="physionet", method="lookahead", encoder="gru-d")

# %% [markdown]
# ## Disclosures
#
# **The tests are not pre-registered.** We corrected them twice after we had seen results. The
# first correction mended tests that a null model passed or an oracle failed, let intervals resample
# splits, and gave Stop&Hop its second chance as `released`. The second let validation data choose
# the hop's start, which we had fixed at the worse value. It took areas under the hull, because a
# plain area rewarded gaps in a curve, and it counted a halt at the last embedding seen, because no
# hopping policy could otherwise pass S11. It also added seeds, BERT and a full-width VGG, and made
# N12 measure the parameters' gradients in training, as the paper does, in place of the input's.
# S9's verdict depends on the hop's start and on the hull, N12's on what is measured, and N15's on
# comparing with the best logistic regression. N2 held in our first run, against a regression with
# the ODE's smaller vocabulary. S1, S5, S7, S8, N4, N5, N9 and N18 also had other verdicts in an
# earlier run.
#
# **Some results were known beforehand.** Pilots had shown the direction of S9, S11, S14, N7 and
# N10, and the price in `time-priced` was chosen on BiModal. N13 failed at 40 epochs before it was
# run at 80. The grids of λ were thinned to save time, by the halting times and not the scores of an
# earlier run's test rows. PhysioNet has two sets of stays: we split set A, and the full
# protocol adds set B to the test rows. Set B has been scored in three full runs, and nothing was
# chosen on it.
#
# **Stop&Hop's loss is our reconstruction.** We had the paper's prose but not its numbered
# equations. `released` is not the authors' set-up, since their code differs in other ways too.
#
# **lookahead has advantages.** Its settings were chosen on PhysioNet's set A and on the training
# series of the UCR archive, a common benchmark. On synthetic data it decides at observations
# while its rivals use a grid of times.
# {% if on_grid | length %}
# That is worth {{ frames.ranged(-on_grid.value) }} in area.
# {% endif %}
# {% if on_gru is not none %}
# On GRU-D, its rule {{ "beats" if on_gru.low > 0 else "is not shown to beat" }} a preset time on
# PhysioNet.
# {% endif %}
#
# ## Limits
#
# - A claim that does not hold failed in our implementation, with
#   [our choices](#departures-from-the-papers) where its paper is silent. That is evidence against
#   it, not proof. The supplement asks whether [we erred or undertrained](#is-it-our-error).
# - Settings that no grid tunes, and the design of our two methods, come from trials on training and
#   validation rows. Some of those are test rows of other splits.
# - Stop&Hop's training samples its actions, so even a change in rounding gives other models. A
#   verdict whose interval ends near its bound can change between runs. When we reran the full
#   protocol's synthetic sets with `seed: 20270102`, S9, S10, S11 and S14 kept their verdicts, and
#   S15 went from holding to inconclusive.
# - BERT and MiniLM train on one split, so the comparisons with them (N1 and N18) leave out the
#   variation between splits and seeds. `no-hops`, `time-priced` on PhysioNet and the comparisons
#   on a shared encoder of ICU data have one seed a split. Those comparisons share one optimiser
#   setting.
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
