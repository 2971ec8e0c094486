# The quick protocol: overrides config.yaml for `make report`.
protocol: quick
download_mb: 100       # sources that would pass this come from the mirror or are left out
data: {set_b: false}   # set B is for the final scores alone

# These jobs take little longer than their imports. Each name is one process, which runs the jobs
# whose folders match and no earlier name's do.
together:
  lookahead: [models/*/lookahead/main/*, models/*/lookahead/same-grid/*]
  synthetic: [models/uniform/*, models/early/*, models/late/*]
  bimodal: [models/bimodal/*]
  # Stop&Hop's jobs on PhysioNet run singly, so that this protocol uses every rule.
  physionet: [models/physionet/prefix-classifier/*, models/physionet/earliest/*,
              models/physionet/e-gru/*, models/physionet/preset/*, models/physionet/lookahead/*]
  activity: [models/walking/*, models/running/*, models/walking-pooled/*]
  notes: [models/goemotions/*, models/planted_notes/*]
  images: [models/alzheimer/*, models/mnist/*, models/digits/*, models/moons/*]
  probes: [probes/planted-notes, probes/alzheimer, probes/mnist, probes/digits, probes/moons]

early:
  datasets: [uniform, early, late, bimodal, physionet, walking, running, walking-pooled]
  defaults:
    splits: 1
    learning_rates: [0.01]
    weight_decays: [0.00001]
    lambdas: [0.0, 0.0003, 0.001, 0.003, 0.01, 0.3]
    gap_fillers: 2
    baselines: []
  training:            # replaces the rules of config.yaml
    - datasets: [uniform, early, late, bimodal]
      steps: 10
      hidden: 10
      epochs: 30
      patience: 10
      tuning_lambda: 0.002
      delay_price: 0.2
      lambdas: [0.000003, 0.001, 0.004, 0.04, 0.3, 1.0]
      preset_times: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    - {datasets: [physionet], epochs: 8, weight_decays: [0.001], pretrained: true}
    - {datasets: [walking*, running*], steps: 100, hidden: 50, epochs: 10, tuning_lambda: 0.001}
    - {datasets: [walking-pooled, bimodal], sigmas: [0.01, 0.1]}
    - {datasets: [bimodal], hop_variants: true, same_grid: true}
    - {datasets: [physionet, bimodal], methods: [lookahead], baselines: [preset]}
    - {datasets: [physionet, bimodal], methods: [lookahead, preset], encoders: [gru-d]}
    - {datasets: [uniform, early, late, bimodal, walking-pooled], methods: [earliest], released: false}
    - {variants: [released*], lambdas: [0.000003, 0.003, 0.01, 0.03, 0.1, 1.0]}

node:
  # The embedded sets are drawn, and labelled as stand-ins, where the real ones are missing.
  datasets: [nhamcs-admission, nhamcs-discharge, nhamcs-mortality, nhamcs-icu,
             goemotions, alzheimer, mnist, planted-notes, digits, moons]
  methods: [neural-ode, latent-ode, logistic-regression, lightgbm, lstm, mlp, svm, cnn, vgg]
  training:            # replaces the rules of config.yaml, which explains them
    - {splits: 2, grid: {}, job_per: [], minutes: 10}
    - {kinds: [notes], subsample: 3000, settings: {words: 250}}
    - {kinds: [images], rows: 1500, tuning_rows: 300, settings: {size: 14}}
    - {methods: [neural-ode, latent-ode, mlp, lstm, cnn, vgg], settings: {updates: 60}}
    - {methods: [neural-ode], settings: {agreement: 0.03}}
    - {methods: [neural-ode], kinds: [notes], settings: {lr: 0.05, updates: 100}}
    - {methods: [neural-ode], kinds: [images], settings: {lr: 0.01}}
    - {variants: [same-words], settings: {ngrams: 1}}
    - {variants: [no-flow], settings: {flow: false}}
    - {variants: [rich], settings: {terms: rich}}
    - {variants: [plane, longer, convergence, subsample], skip: true}
    - {datasets: [nhamcs-admission, planted-notes], variants: [plane], skip: false, splits: 1, settings: {dimensions: 2, shrink: false}}
    - {datasets: [nhamcs-admission, planted-notes], variants: [convergence], skip: false, subsample: 1000, settings: {epochs: 80}}
    - {datasets: [nhamcs-discharge, nhamcs-mortality, nhamcs-icu], variants: [rich, whole-visit, same-words], skip: true}
    - {datasets: [goemotions, nhamcs-discharge, nhamcs-mortality, nhamcs-icu], methods: [lstm, mlp], skip: true}
    - {methods: [lstm], variants: [whole-visit], skip: true}
    - {datasets: [goemotions], variants: [rich], skip: true}
    - {datasets: [goemotions], methods: [neural-ode], settings: {lr: 0.1, field_rate: 0.3}}
    - {datasets: [alzheimer], settings: {metric: balanced_accuracy, balanced: true}}
    - {datasets: [alzheimer], methods: [latent-ode, cnn, vgg], variants: [by-subject], skip: true}
    - {datasets: [alzheimer], variants: [by-subject], splits: 5}
    - {datasets: [mnist], rows: 8000, settings: {updates: 200}}
    - {datasets: [mnist], methods: [latent-ode, svm, cnn, vgg], skip: true}
    - {datasets: [moons], methods: [neural-ode], settings: {lr: 0.03, updates: 200}}
    - {datasets: [moons], methods: [latent-ode, mlp], settings: {dimensions: 2, updates: 300}}
  probes:
    nhamcs-admission: [words, field, gradients]
    planted-notes: [words, field, gradients]
    alzheimer: [neighbours]
    mnist: [along_time]
    digits: [along_time]
    moons: [field, scaling]
  measure: {notes: 100, states: [256, 512, 1024, 2048], repeats: 2}
