# The full protocol. workflow/quick.yaml overrides parts of it for `make report`.
protocol: paper        # results go to results/<protocol>/
seed: 20270101         # fixes the splits and every model's seed
splits: 5              # 90/10 splits with disjoint test sets
device: auto           # auto | cpu | cuda
bootstrap: 1000        # resamples behind each interval
together: {}           # jobs of seconds that share a process, as in workflow/quick.yaml
metrics: []            # your own, from metrics/: see docs/extending.md

leaderboard:           # see docs/leaderboard.md
  reference: preset    # each lead is over this METHOD, or METHOD/VARIANT
  prices: [0.02, 0.1, 0.5]   # the cost is error + price × halt time

# Both halves take rules. A rule applies to the models that match all of its `datasets`, `methods`
# and `variants` (patterns) and `stand_in`, and later rules win.

data:
  mimic: null          # a folder with the credentialed MIMIC-IV-ED; null takes the open demo
  set_b: true          # also test PhysioNet's models on set B, on which nothing is trained or chosen
  own: {}              # your own series or notes: see docs/extending.md
  # extrasensory: DIR  # a folder with all 60 users, in place of the study's 37
  # ucr: DIR           # the unpacked UCR archive, in place of the mirror's 20 sets

early:                 # Stop&Hop; your own series are added to these data sets
  datasets: [uniform, early, late, bimodal, physionet, sepsis, walking, running, walking-pooled]
  methods: [stop-and-hop, earliest, e-gru, preset, lookahead]

  # A model's values are found in this order, and later ones win:
  #   1. `defaults`, and then the rules under `training`, which together are the protocol
  #   2. any key of `defaults` that you put directly under `early`, such as `lambdas: [0.01, 0.1]`
  #   3. your `variants`, and then your rules under `overrides`
  # Each can also set `splits`, `skip`, `device`, and a method's fixed `settings` and its `grid`.
  variants: {}         # METHOD: {NAME: {values}}; see docs/extending.md
  overrides: []

  defaults:
    population: 18     # grid points that share a job; 1 gives each its own, for a wide cluster
    minutes: 10        # a job's limits on a cluster
    mem_mb: 1200
    together: false    # whether the jobs of one data set, method and split share a process
    seeds: 1           # models for each split and point of a curve

    steps: 48          # embeddings per timeline, at most 128
    hidden: 20
    batch_size: 32
    epochs: 15
    patience: 5        # epochs without a better validation objective
    sigma: 0.05        # of a hop, as a fraction of the timeline

    # Tuning trains this grid at one λ, and keeps the lowest validation
    # cross entropy + delay_price × mean halt time.
    learning_rates: [0.01, 0.001, 0.0001]
    weight_decays: [0.001, 0.0001, 0.00001]
    first_hops: []     # Stop&Hop's hop mean before training, in steps; []: 0 and a tenth of them
    tuning_lambda: 0.0001
    delay_price: 0.01

    # The points of each method's curve. lookahead and added methods take `earliness`.
    lambdas: [0.0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.3]
    thresholds: [0.0, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99, 1.0]
    preset_times: [0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    earliness: [0.0, 0.05, 0.1, 0.15, 0.2, 0.24, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 1.0]
    gap_fillers: 5     # further λ or thresholds, at most, for gaps in a curve on validation data

    # Further variants. docs/methods/stop-and-hop.md describes Stop&Hop's.
    released: true     # the policies with three choices of the authors' release
    pretrained: false  # whether `released` learns on a frozen prefix classifier
    sigmas: []         # Stop&Hop at these σ too
    hop_variants: false  # learned-hop, no-learned-hop, no-hops, and our time-priced
    ablations: false   # Stop&Hop with each of its parts taken out
    longer: false      # the policies with three times the epochs, to expose undertraining
    same_grid: false   # lookahead, deciding only at the `steps` at which its rivals do
    encoders: []       # every rule on these encoders too, with the encoder's name as its variant
    frozen: true       # whether the policies learn on those encoders pretrained, or train them too
    baselines: [preset]  # preset or e-gru on a method's own classifier, as METHOD-classifier

  # The variant of a tuning grid ends in `tuning`. E-GRU and Preset share a `prefix-classifier`.
  training:
    - {methods: [stop-and-hop, earliest], seeds: 3}
    # Most of these jobs take seconds, so that their imports would be a quarter of the time.
    - {datasets: [uniform, early, late, bimodal, physionet, sepsis, walking*, running*],
       methods: [stop-and-hop, earliest, e-gru, preset, lookahead, prefix-classifier],
       together: true, minutes: 30}
    - datasets: &synthetic [uniform, early, late, bimodal]
      steps: 10
      hidden: 10
      epochs: 40
      patience: 10
      tuning_lambda: 0.002
      delay_price: 0.2
      hop_variants: true
      same_grid: true
      lambdas: [0.000003, 0.0003, 0.002, 0.01, 0.02, 0.1, 0.3, 1.0]
      preset_times: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    - {datasets: *synthetic, methods: [stop-and-hop, earliest], seeds: 5,
       gap_fillers: 0}                                              # a curve of accuracy gets its chords
    - datasets: [physionet, sepsis]
      pretrained: true
      lambdas: [0.0, 0.0001, 0.0003, 0.0006, 0.001, 0.003, 0.03]
    - {datasets: [walking*, running*], steps: 100, hidden: 50, epochs: 20, patience: 6, tuning_lambda: 0.001,
       gap_fillers: 3}
    - {datasets: [walking, running], splits: 5}                     # their blocked folds
    - {datasets: ["*-pooled"], weight_decays: [0.0001]}
    - {datasets: [walking-pooled, bimodal], sigmas: [0.01, 0.1]}
    - {datasets: [physionet, bimodal], methods: [stop-and-hop], hop_variants: true, longer: true}

    # A wait penalty that is a mean takes a larger λ to the same effect.
    - {variants: [released*], tuning_lambda: 0.003, lambdas: [0.0, 0.003, 0.006, 0.01, 0.03, 0.1, 1.0]}
    - {variants: [released*], datasets: *synthetic, tuning_lambda: 0.02,
       lambdas: [0.000003, 0.003, 0.02, 0.1, 0.3, 1.0]}
    # A price on time takes a smaller λ.
    - {variants: [time-priced], learning_rates: [0.01], tuning_lambda: 0.0001,
       lambdas: [0.0, 0.00003, 0.0001, 0.0002, 0.0004, 0.001, 0.01]}
    - {variants: [time-priced], datasets: *synthetic, tuning_lambda: 0.002,
       lambdas: [0.000003, 0.001, 0.002, 0.003, 0.004, 0.006, 0.02]}

    # Every rule on every encoder, frozen, at one setting of the optimiser. So `gru-d` is not the
    # tuned classifier of `main`.
    - {datasets: [physionet, sepsis], encoders: [gru-d, ode-rnn], baselines: [preset, e-gru]}
    - {datasets: [bimodal], methods: [stop-and-hop, preset], encoders: [ode-rnn]}
    - {datasets: [bimodal], methods: [lookahead], encoders: [gru-d]}
    - {variants: [gru-d, ode-rnn], learning_rates: [0.01], weight_decays: [0.0001]}
    - {methods: [prefix-classifier], variants: [gru-d, ode-rnn], batch_size: 128}
    - datasets: [sepsis]
      steps: 24
      epochs: 10
      learning_rates: [0.01]
      weight_decays: [0.0001]
      thresholds: [0.0, 0.8, 0.85, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98, 0.99, 1.0]   # events are 6%
      preset_times: [0.042, 0.084, 0.125, 0.167, 0.25, 0.334, 0.417, 0.5, 0.625, 0.75, 0.875, 1.0]   # whole hours
    - {datasets: [sepsis], methods: [stop-and-hop, earliest], variants: [main, released], skip: true}

    # These sweeps decide no claim.
    - {variants: [longer, no-hops, no-prediction, no-time, no-exploration], seeds: 1}
    - {datasets: [physionet, sepsis], variants: [gru-d, ode-rnn, time-priced], seeds: 1}
    - {datasets: [uniform, early, late, bimodal, walking-pooled], methods: [earliest], seeds: 1,
       released: false, weight_decays: [0.0001]}

node:                  # Neural ODE classifiers; your own notes are added to these data sets
  datasets: [nhamcs-admission, nhamcs-discharge, nhamcs-mortality, nhamcs-icu,
             mimic-admission, mimic-discharge, mimic-mortality, mimic-icu,
             goemotions, alzheimer, mnist, planted-notes, moons]
  methods: [neural-ode, latent-ode, logistic-regression, lightgbm, lstm, bert, minilm, mlp, svm, cnn, vgg]
  # A checkpoint is a name on the Hugging Face hub, or a folder.
  minilm: {checkpoint: sentence-transformers/all-MiniLM-L6-v2, max_tokens: 128}
  bert: {checkpoint: google-bert/bert-base-uncased, max_tokens: 128}

  # These rules can also match `kinds`, and their settings add to earlier ones. Rules of your own
  # under `overrides` apply after them. A rule can set:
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
    - {methods: [neural-ode], settings: {solver: auto, agreement: 0.03, words: 1000, size: 32}}
    - {methods: [neural-ode], kinds: [notes], settings: {updates: 190}, grid: {lr: [0.03, 0.1]}}
    - {methods: [neural-ode], kinds: [images], settings: {updates: 300}, grid: {lr: [0.003]}}
    - {variants: [same-words], settings: {words: 1000, ngrams: 1}}
    - {variants: [no-flow], settings: {flow: false}}
    - {variants: [rich], settings: {terms: rich}}
    - {variants: [plane, longer, convergence, subsample], skip: true}
    - {datasets: ["*-admission"], variants: [plane], skip: false, splits: 1, settings: {dimensions: 2, shrink: false}}
    - {datasets: ["*-admission"], variants: [convergence], skip: false, settings: {epochs: 80}, grid: {lr: [0.03]}}
    # Three times the epochs on one split, to expose undertraining.
    - {datasets: ["nhamcs-*", "mimic-*", goemotions], variants: [longer], skip: false, splits: 1,
       settings: {updates: 570}, grid: {lr: [0.03]}}

    # The paper's model at two lower rates of its field, whose trained weights a probe stretches.
    - {datasets: ["*-admission"], variants: [field-rate-0.3], skip: false, splits: 3, settings: {field_rate: 0.3}}
    - {datasets: ["*-admission"], variants: [field-rate-2], skip: false, splits: 3, settings: {field_rate: 2}}

    # Large sets of notes afford one grid point, from a trial on split 0's validation rows.
    - {datasets: ["*-admission"], methods: [neural-ode], variants: [main, whole-visit, longer],
       settings: {epochs: 1, field_rate: 20}, grid: {lr: [0.03]}}
    - {variants: [field-rate-0.3, field-rate-2], settings: {epochs: 1}, grid: {lr: [0.03]}}
    - {datasets: ["*-admission"], variants: [longer], settings: {epochs: 3}}
    - {datasets: ["*-admission"], methods: [lightgbm], variants: [main, whole-visit], grid: {leaves: [31]}}
    - {datasets: ["*-admission"], methods: [lightgbm], variants: [whole-visit], settings: {lr: 0.2, patience: 15}}
    - {datasets: [goemotions], methods: [neural-ode], variants: [main, longer],
       settings: {epochs: 3, field_rate: 0.3}, grid: {lr: [0.1]}}
    - {datasets: [goemotions], variants: [longer], settings: {epochs: 9}}
    - {datasets: [goemotions], methods: [lightgbm], settings: {lr: 0.3, l2: 3, patience: 15}, grid: {leaves: [15]}}

    - {variants: [subsample, convergence], subsample: 2000}

    # The LSTM trains on all rows. On a CPU, fine-tuning an encoder affords one split of admission
    # and some of its rows: BERT for the paper's Table 1, and MiniLM for the test of saliency. The
    # variant bert-rows gives the neural ODE and logistic regression those same rows.
    - {datasets: ["*-admission"], methods: [lstm], tuning_rows: 4000, settings: {epochs: 2, batch: 128}}
    - {datasets: [goemotions, planted-notes], methods: [lstm], skip: true}
    - {methods: [minilm, bert], skip: true, grid: {}, minutes: 180}
    - {methods: [minilm, bert], variants: [main], splits: 1, rows: 12000, tuning_rows: 300, settings: {epochs: 1}}
    - {methods: [minilm, bert], variants: [main], datasets: ["*-admission"], skip: false}
    - {methods: [bert], variants: [main], settings: {fine_tune: true}}
    - {methods: [bert], settings: {bfloat16_predictions: true}}
    # Tables 4 to 6 get BERT as a frozen encoder under logistic regression, on all rows and splits.
    - {datasets: ["*-discharge", "*-mortality", "*-icu"], variants: [frozen], skip: false}

    # The MIMIC demo only proves the pipeline. The credentialed set gets everything.
    - {datasets: ["mimic-*"], stand_in: true, job_per: []}
    - {datasets: ["mimic-*"], stand_in: true, methods: [neural-ode], settings: {epochs: 30}}
    - {datasets: ["mimic-*"], stand_in: true, variants: [rich, longer, convergence, plane, field-rate-0.3, field-rate-2], skip: true}
    - {datasets: ["mimic-*"], stand_in: true, methods: [minilm, bert], skip: true}
    - {datasets: [mimic-discharge, mimic-mortality, mimic-icu], stand_in: true, splits: 1}

    - {datasets: [alzheimer], settings: {metric: balanced_accuracy, balanced: true, size: 32}}
    - {datasets: [alzheimer], methods: [svm], grid: {gamma: [1, 3]}}
    - {datasets: [alzheimer], methods: [cnn], settings: {epochs: 8, dropout: 0.1}, grid: {lr: [0.003, 0.006]}}
    - {datasets: [alzheimer], methods: [vgg], settings: {epochs: 8, dropout: 0, batch: 64, width: 16}, grid: {lr: [0.002]}}
    # The VGG that decides the paper's ranking has the full width, and affords two splits.
    - {datasets: [alzheimer], methods: [vgg], variants: [main], splits: 2, minutes: 120,
       settings: {width: 64, epochs: 20}, grid: {lr: [0.0005]}}
    - {methods: [cnn, vgg], variants: [by-subject], settings: {patience: 3}, grid: {lr: [0.002]}}
    - {datasets: [alzheimer, mnist], methods: [latent-ode], skip: true}
    - {datasets: [mnist], settings: {metric: accuracy}}
    - {datasets: [mnist], methods: [svm, cnn, vgg], skip: true}
    - {datasets: [moons], methods: [latent-ode, mlp], settings: {dimensions: 2}}

    # No job should take many minutes, or so little that its start-up counts.
    - {datasets: [planted-notes, moons], job_per: []}
    - {datasets: ["nhamcs-*", goemotions, alzheimer, mnist], job_per: [dataset, method, variant]}
    - {datasets: [alzheimer], methods: [vgg], variants: [main], job_per: [dataset, method, variant, split]}
    - {methods: [minilm, bert], variants: [main], job_per: [dataset, method, variant, split]}
    - {variants: [frozen], job_per: [method, variant]}   # so that each note is embedded once

  probes:              # measurements on trained models; your own notes get `words`
    nhamcs-admission: [words, field, gradients, attention]
    mimic-admission: [words]   # with the credentialed set, list the same four here
    planted-notes: [words]
    alzheimer: [neighbours]
    mnist: [along_time]
    moons: [field, scaling]
  measure:
    notes: 400         # test notes per split behind saliency and deletion
    states: [256, 512, 1024, 2048, 4096]
    repeats: 3         # of each timing
