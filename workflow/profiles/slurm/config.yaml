# snakemake --profile workflow/profiles/slurm all      (docs/running.md)
# Each job asks for the threads, memory, time and GPU that the config gives it.
executor: slurm
jobs: 64                 # submissions in the queue at once
local-cores: 2           # for downloads, MLflow and the report, on the login node
retries: 2               # each with twice the memory, and more time
latency-wait: 60         # shared file systems show new files late

# The most that one submission may ask for: set these to what one node has.
cores: 8
resources:
  mem_mb: 32000

# Jobs of up to 10 minutes go eight to a submission.
group-components:
  short-tune: 8
  short-sweep: 8
  short-fit: 8

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
