# The UCR archive with its official splits: overrides config.yaml. See docs/data.md.
#   snakemake leaderboard --cores all --configfile workflow/ucr.yaml
protocol: ucr
splits: 1              # the archive has one; further splits would only change the seed

together:              # these jobs take less time than their imports, so one process runs them all
  networks: [models/*/prefix-classifier/*, models/*/e-gru/*, models/*/preset/*]

early:
  datasets: [ucr-*]    # or name some, such as [ucr-GunPoint, ucr-Trace]
  methods: [lookahead, e-gru, preset]
  defaults:
    hidden: 32
    epochs: 300        # most sets fill only a few batches
    patience: 60
    learning_rates: [0.01]
    weight_decays: [0.0001]
    thresholds: [0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 1.0]
    preset_times: [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    earliness: [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    minutes: 30
    mem_mb: 3000
    baselines: []
  training: []

node: {datasets: []}
