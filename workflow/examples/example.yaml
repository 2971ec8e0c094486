# Runs the examples in methods/, encoders/, datasets/ and metrics/ beside preset halting:
#   snakemake all --cores all --configfile example.yaml
protocol: example
splits: 1
metrics: [caught-early]

early:
  datasets: [drift]
  methods: [margin, preset]
  encoders: [plain-gru]
  steps: 12
  hidden: 8
  epochs: 10
  learning_rates: [0.01]
  weight_decays: [0.0001]

node: {datasets: []}
