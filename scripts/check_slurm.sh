#!/bin/bash
# Run a protocol on this machine and through sbatch on a one-node SLURM, and compare the metrics.
#
#   sudo scripts/check_slurm.sh [RESULTS]
#
# With no argument it runs the tests' tiny protocol both ways. Given a finished run, such as
# results/quick, it only reads that, and repeats it on the cluster from its config and raw data.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
reference=${1:+$(realpath -m "$1")}
export PATH=$checkout/.venv/bin:$PATH CONTIME_OFFLINE=1 HF_HUB_OFFLINE=1
unset MLFLOW_TRACKING_URI CONTIME_DATA SNAKEMAKE_PROFILE
cores=$(getconf _NPROCESSORS_ONLN)
scratch=$(mktemp -d -t contime-slurm.XXXXXX)
echo "The runs are in $scratch"

logged() { "$@" >snakemake.log 2>&1 || { tail -n 40 snakemake.log >&2; exit 1; }; }

if [ -z "$reference" ]; then
    contime study init "$scratch/local" >/dev/null
    cd "$scratch/local"
    logged snakemake collect --cores "$cores" --configfile "$checkout/tests/workflow/tiny.yaml"
    reference=$PWD/results/tiny
fi
[ -f "$reference/metrics.csv" ] && [ -f "$reference/config.json" ] ||
    { echo "$0: $reference holds no finished run; make report writes one" >&2; exit 2; }

contime study init "$scratch/cluster" >/dev/null
cd "$scratch/cluster"
cp "$reference/config.json" reference.json
if [ -d "$reference/../../data/raw" ]; then
    mkdir data
    cp -r "$reference/../../data/raw" data/
fi

# The rules after `collect` run on the login node. This SLURM keeps no accounts, and its one node
# is this machine.
logged "$checkout/scripts/with_slurm.sh" \
    snakemake collect --profile workflow/profiles/slurm --configfile reference.json \
    --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 \
    --cores "$cores" \
    --resources "mem_mb=$(awk '/MemTotal/ {print int($2 / 1024 * 0.8)}' /proc/meminfo)"

echo "Submitted through sbatch: $(grep -c 'submitted with SLURM jobid' snakemake.log)"
if ! diff "$reference/metrics.csv" results/*/metrics.csv >metrics.diff; then
    echo "The metrics differ from the local run's: see $PWD/metrics.diff" >&2
    exit 1
fi
echo "All $(($(wc -l <"$reference/metrics.csv") - 1)) rows of metrics.csv equal the local run's."
cd /
rm -rf "$scratch"
