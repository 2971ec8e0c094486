# The full protocol. workflow/quick.yaml overrides parts of it for `make report`.
protocol: paper        # results go to results/<protocol>/
seed: 20270101         # fixes the splits and every model's seed
splits: 5              # 90/10 splits with disjoint test sets
device: auto           # auto | cpu | cuda
bootstrap: 1000        # resamples behind each interval

data:
  mimic: null          # a folder with the credentialed MIMIC-IV-ED; null takes the open demo
  own: {}              # your own series or notes: see docs/own-data.md

early:                 # Stop&Hop
  datasets: [uniform, early, late, bimodal, physionet, walking, running, walking-pooled, running-pooled]
  methods: [stop-and-hop, earliest, e-gru, preset, lookahead]

node:                  # Neural ODE classifiers
  datasets: []
