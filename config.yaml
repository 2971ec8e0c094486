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

node:                  # Neural ODE classifiers; your own notes are added to these data sets
  datasets: [nhamcs-admission, nhamcs-discharge, nhamcs-mortality, nhamcs-icu,
             mimic-admission, mimic-discharge, mimic-mortality, mimic-icu,
             goemotions, alzheimer, mnist, planted-notes, moons]
  methods: [neural-ode, latent-ode, logistic-regression, lightgbm, lstm, bert, svm, cnn, vgg]
  bert:
    checkpoint: google-bert/bert-base-uncased   # a name on the Hugging Face hub, or a folder
    max_tokens: 128

  # A rule applies to the fits that match all of its datasets (patterns), kinds, methods, variants
  # and stand_in. Later rules win, and their settings add to earlier ones. A rule can set:
  #   settings, grid   fixed values, and values to tune on validation data (docs/methods/ lists
  #                    them); without a grid the method's own is used, and {} trains one model
  #   subsample        rows in all, keeping rare classes; scores are weighted back to the natural
  #                    prevalence. null takes every row
  #   rows, tuning_rows   the most training rows, and validation rows to tune on
  #   skip, splits     leave the fit out, or run only its first splits
  #   job_per, minutes   which fits share a job, and its time limit on a cluster
  training:
    # The paper's model. For its published solver, set solver: dopri5 (and rtol, atol, adjoint).
    # `auto` trains with the cheapest solver whose probabilities stay within `agreement` of
    # dopri5's, and predicts with one that stays within a quarter of that.
    - methods: [neural-ode]
      tuning_rows: 2000
      settings: {solver: auto, agreement: 0.03, words: 1000, size: 32, updates: 300}
      grid: {lr: [0.003]}
    - {variants: [same-words], settings: {words: 1000}}
    - {variants: [no-flow], settings: {flow: false}}
    - {variants: [plane], splits: 1, settings: {dimensions: 2}}
    - {variants: [longer], skip: true}

    # The second table, in which the LSTM and BERT are affordable.
    - {kinds: [notes], variants: [subsample, longer], subsample: 2000}
    - {methods: [bert], settings: {fine_tune: false}}
    - {methods: [neural-ode], variants: [subsample], settings: {epochs: 5}, grid: {lr: [0.001, 0.003]}}
    - {kinds: [notes], variants: [longer], settings: {epochs: 24}, grid: {lr: [0.001]}}

    - {datasets: ["*-admission"], variants: [longer], skip: false}
    - {datasets: ["*-admission"], variants: [main, whole-visit], methods: [lightgbm], grid: {leaves: [31]}}
    - {datasets: ["*-discharge", "*-mortality", "*-icu"], methods: [neural-ode], variants: [whole-visit], skip: true}
    - {datasets: ["*-discharge", "*-mortality", "*-icu", goemotions, planted-notes], variants: [plane], skip: true}
    - {datasets: [goemotions, planted-notes], variants: [subsample], skip: true}

    # The MIMIC demo only proves the pipeline. The credentialed set gets everything.
    - {datasets: ["mimic-*"], stand_in: true, variants: [subsample, longer, plane], skip: true}

    - {datasets: [alzheimer], settings: {metric: balanced_accuracy, balanced: true, size: 32}}
    - {datasets: [alzheimer], methods: [latent-ode], skip: true}
    - {datasets: [mnist], settings: {metric: accuracy}}
    - {datasets: [mnist], methods: [svm, cnn, vgg], skip: true}
    - {datasets: [moons], methods: [latent-ode], settings: {dimensions: 2}}

  probes:              # measurements on trained models; your own notes get `words`
    nhamcs-admission: [words, field, gradients, solvers, attention]
    mimic-admission: [words]   # with the credentialed set, list the same five here
    planted-notes: [words]
    alzheimer: [pixels, neighbours]
    mnist: [along_time]
    moons: [field, scaling]
  measure:
    notes: 400         # test notes per split behind saliency and deletion
    solver_rows: 128   # test notes per split on which solvers are compared
    states: [256, 512, 1024, 2048, 4096]
    repeats: 3         # of each timing
