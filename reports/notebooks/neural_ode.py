# %% [markdown]
# Neural ODE classifiers: the paper's tables, figures and appendix, then our own model.

# %%
from contime.study.node.chapter import appendix, explanations, images, ours, setting, text
from contime.study.node.chapter.sheet import Sheet
from contime.study.report.page import Page

# %% tags=["parameters"]
results = "results/quick"

# %%
sheet = Sheet(Page(results))

# %%
setting.scope(sheet)
setting.data(sheet)
setting.method(sheet)

# %%
text.outcomes(sheet)

# %%
text.hard_labels(sheet)
text.hindsight(sheet)
text.word_order(sheet)

# %%
explanations.saliency(sheet)
explanations.field(sheet)

# %%
images.mri(sheet)
images.digits(sheet)

# %%
appendix.stability(sheet)
appendix.cost(sheet)
appendix.solvers(sheet)
text.sentiment(sheet)

# %%
ours.against_baselines(sheet)
ours.ablation(sheet)

# %%
setting.what_failed(sheet)
setting.departures(sheet)
setting.limits(sheet)
