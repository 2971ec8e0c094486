# The smallest protocol that runs both halves and the report, on embedded data alone.
protocol: tiny
splits: 1
bootstrap: 20

early:
  datasets: [bimodal]
  methods: [stop-and-hop, preset]
  steps: 10
  hidden: 4
  epochs: 2
  learning_rates: [0.01]
  weight_decays: [0.0001]
  released: false
  gap_fillers: 0
  lambdas: [0.001, 0.1]
  preset_times: [0.5, 1.0]
  training: []

node:
  datasets: [planted-notes]
  methods: [neural-ode, logistic-regression]
  probes: {planted-notes: [words]}
  measure: {notes: 20, solver_rows: 8, states: [16, 32, 64], repeats: 1}
  training:
    - {grid: {}, job_per: [], minutes: 10, subsample: 400, settings: {words: 60}}
    - {methods: [neural-ode], settings: {updates: 20}}
    - {variants: [subsample, rich, longer, convergence], skip: true}
data: {set_b: false}
