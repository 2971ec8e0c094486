"""Let a site's Snakemake profile win over the workflow's default one.

Snakemake itself gives the workflow's profile the last word, so that profile leaves out each
setting that the site's has.
"""

from typing import Any

from snakemake.cli import get_argument_parser, get_profile_dir
from snakemake.profiles import ProfileConfigFileParser


def unless_set_by_site(defaults: dict[str, Any]) -> dict[str, Any]:
    """Drop the settings of the profiles that `--profile` or `SNAKEMAKE_PROFILE` names."""
    arguments, _ = get_argument_parser().parse_known_args()
    site: dict[str, Any] = {}
    for _, path in filter(None, map(get_profile_dir, arguments.profile or [])):
        with open(path, encoding="utf-8") as file:
            site |= ProfileConfigFileParser().parse(file)
    if (arguments.executor or site.get("executor", "local")) != "local":
        site["resources"] = None  # this machine's memory is no bound for a cluster
    return {key: value for key, value in defaults.items() if key not in site}
