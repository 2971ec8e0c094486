"""Run the `contime` command as `python -m contime.cli`."""

from contime.cli import main

main()
