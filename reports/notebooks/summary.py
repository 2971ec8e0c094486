# %% [markdown]
# The report's opening: the protocol, the findings and every verdict.

# %%
from contime.study.report import summary
from contime.study.report.page import Page

# %% tags=["parameters"]
results = "results/quick"

# %%
page = Page(results)

# %%
summary.protocol(page)
summary.not_run(page)
summary.main_findings(page)
summary.verdicts(page)

# %%
summary.numbers(page)

# %%
summary.rules(page)
summary.provenance(page)
