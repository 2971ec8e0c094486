#!/bin/bash
# Run a command beside a one-node SLURM that lives as long as the command.
#
#   sudo apt-get install slurm-wlm munge iproute2
#   sudo scripts/with_slurm.sh sbatch --wait --wrap hostname
#
# Everything runs in a network namespace that holds only loopback: no daemon can be reached from
# outside, and no job can reach a network. It has its own key and config, and changes no file.
set -euo pipefail

[ $# -gt 0 ] || { echo "usage: $0 COMMAND..." >&2; exit 2; }
[ "$(id -u)" = 0 ] || { echo "$0: slurmd and the network namespace need root" >&2; exit 1; }
for tool in slurmctld slurmd munged mungekey ip unshare; do
    command -v "$tool" >/dev/null ||
        { echo "$0: no $tool; apt-get install slurm-wlm munge iproute2" >&2; exit 1; }
done
if [ -z "${INSIDE_SLURM_NAMESPACE:-}" ]; then
    exec unshare --net --mount env INSIDE_SLURM_NAMESPACE=1 "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, glibc resolves no IPv4 address for SLURM

state=$(mktemp -d /tmp/slurm.XXXXXX)
chmod 755 "$state"  # munged insists that all can reach its socket
daemons=()
# Seen in this namespace alone. SLURM_CONF would not do: Snakemake drops it before calling srun.
mount --bind "$state" /etc/slurm
export SLURM_CONF=/etc/slurm/slurm.conf

stop() {
    timeout 10 scancel --me 2>/dev/null || true
    for _ in $(seq 20); do
        [ -n "$(timeout 5 squeue --noheader 2>/dev/null)" ] || break
        sleep 0.5
    done
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    umount /etc/slurm
    rm -rf "$state"
}
trap stop EXIT

node=$(hostname -s)
memory_mb=$(awk '/MemTotal/ {print int($2 / 1024 * 0.9)}' /proc/meminfo)
cat >"$SLURM_CONF" <<EOF
ClusterName=loopback
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=43200
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(getconf _NPROCESSORS_ONLN) RealMemory=$memory_mb
PartitionName=main Nodes=$node Default=YES MaxTime=INFINITE State=UP
EOF
mkdir -m 700 "$state/controller" "$state/node"

mungekey --create --keyfile "$state/munge.key"
munged --foreground --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --seed-file "$state/munge.seed" >"$state/munged.log" 2>&1 &
daemons+=($!)
for _ in $(seq 50); do [ -S "$state/munge.socket" ] && break; sleep 0.1; done
for daemon in slurmctld slurmd; do
    "$daemon" -D >"$state/$daemon.log" 2>&1 &
    daemons+=($!)
done

for _ in $(seq 30); do
    if [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
tail -n 15 "$state"/*.log >&2
echo "$0: SLURM did not start" >&2
exit 1
