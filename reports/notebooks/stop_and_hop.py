# %% [markdown]
# Stop&Hop: the paper's figures and claims, then our own method.

# %%
from contime.study.early.chapter import activity, failures, hops, lookahead, reproduction, setting
from contime.study.report.page import Page

# %% tags=["parameters"]
results = "results/quick"

# %%
page = Page(results)

# %%
setting.scope(page)
setting.data(page)
setting.method(page)

# %%
reproduction.real_data(page)

# %%
activity.sides(page)
reproduction.activity_claims(page)

# %%
reproduction.hyperparameters(page)

# %%
reproduction.synthetic_data(page)

# %%
hops.hop_mean(page)
hops.ablations(page)

# %%
lookahead.targets(page)
lookahead.calibration(page)

# %%
setting.departures(page)

# %%
failures.what_failed(page)
failures.our_error(page)
failures.undertraining(page)

# %%
setting.limits(page)
page.cost("early")
