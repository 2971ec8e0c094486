# %% [markdown]
# The series and notes under `data.own` in the config, if there are any.

# %%
from contime.study.report import own_data
from contime.study.report.page import Page

# %% tags=["parameters"]
results = "results/quick"

# %%
page = Page(results)

# %%
own_data.opening(page)

# %%
own_data.series(page)

# %%
own_data.notes(page)
