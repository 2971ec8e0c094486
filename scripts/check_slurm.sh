#!/bin/bash
# Run a protocol through sbatch on a one-node SLURM, and compare it with a local run.
#
#   sudo CONTIME_DATA=/path/to/mirror scripts/check_slurm.sh [CONFIG]
#
# CONFIG overrides config.yaml and defaults to workflow/quick.yaml. The local run is this
# checkout's own, brought up to date first. The cluster run starts from its raw data alone.
set -euo pipefail

config=$(realpath "${1:-$(dirname "$0")/../workflow/quick.yaml}")
cd "$(dirname "$0")/.."
checkout=$PWD
export PATH=$checkout/.venv/bin:$PATH

python -m contime.study progress -- all --cores all --configfile "$config"

cluster=$(mktemp -d -t contime-slurm.XXXXXX)
echo "The cluster run is in $cluster"
contime study init "$cluster" >/dev/null
if [ -d data/raw ]; then
    mkdir "$cluster/data"
    cp -r data/raw "$cluster/data/"
fi
cd "$cluster"

# This SLURM keeps no accounts, and its one node is this machine.
env -u MLFLOW_TRACKING_URI CONTIME_OFFLINE=1 HF_HUB_OFFLINE=1 "$checkout/scripts/with_slurm.sh" \
    snakemake all --profile workflow/profiles/slurm --configfile "$config" \
    --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 \
    --cores "$(getconf _NPROCESSORS_ONLN)" \
    --resources "mem_mb=$(awk '/MemTotal/ {print int($2 / 1024 * 0.8)}' /proc/meminfo)" \
    >snakemake.log 2>&1 || { tail -n 40 snakemake.log >&2; exit 1; }

results=$(dirname results/*/metrics.csv)
echo "Submitted through sbatch: $(grep -c 'submitted with SLURM jobid' snakemake.log)"
if ! diff "$checkout/$results/metrics.csv" "$results/metrics.csv" >metrics.diff; then
    echo "The metrics differ from the local run's: see $cluster/metrics.diff" >&2
    exit 1
fi
echo "All $(($(wc -l <"$results/metrics.csv") - 1)) rows of metrics.csv equal the local run's."
cd "$checkout"
rm -rf "$cluster"
