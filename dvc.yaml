# Written from the data catalog by `python -m contime.data stages`.
metrics:
- reports/scores
stages:
  fetch-alzheimer:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch alzheimer
    deps:
    - src/contime/data/sources/alzheimer.py
    outs:
    - data/raw/alzheimer:
        persist: true
  prepare-alzheimer:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare alzheimer
    deps:
    - data/raw/alzheimer
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/alzheimer.py
    - src/contime/data/store.py
    - src/contime/data/subjects.py
    - src/contime/errors.py
    outs:
    - data/processed/alzheimer:
        persist: true
  prepare-digits:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare digits
    deps:
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/digits.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/digits:
        persist: true
  fetch-extrasensory:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch extrasensory
    deps:
    - src/contime/data/sources/extrasensory.py
    outs:
    - data/raw/extrasensory:
        persist: true
        cache: false
  prepare-extrasensory:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare extrasensory
    deps:
    - data/raw/extrasensory
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/extrasensory.py
    - src/contime/data/store.py
    - src/contime/data/windows.py
    - src/contime/errors.py
    outs:
    - data/processed/extrasensory:
        persist: true
        cache: false
  fetch-goemotions:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch goemotions
    deps:
    - src/contime/data/sources/goemotions.py
    outs:
    - data/raw/goemotions:
        persist: true
  prepare-goemotions:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare goemotions
    deps:
    - data/raw/goemotions
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/duplicates.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/goemotions.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/goemotions:
        persist: true
  fetch-mimic:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch mimic
    deps:
    - src/contime/data/sources/mimic.py
    outs:
    - data/raw/mimic:
        persist: true
        cache: false
  prepare-mimic:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare mimic
    deps:
    - data/raw/mimic
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/sentences.py
    - src/contime/data/series.py
    - src/contime/data/sources/mimic.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/mimic:
        persist: true
        cache: false
  fetch-mnist:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch mnist
    deps:
    - src/contime/data/sources/mnist.py
    outs:
    - data/raw/mnist:
        persist: true
  prepare-mnist:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare mnist
    deps:
    - data/raw/mnist
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/mnist.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/mnist:
        persist: true
  prepare-moons:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare moons
    deps:
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/moons.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/moons:
        persist: true
  fetch-nhamcs:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch nhamcs
    deps:
    - src/contime/data/sources/nhamcs.py
    outs:
    - data/raw/nhamcs:
        persist: true
  prepare-nhamcs:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare nhamcs
    deps:
    - data/raw/nhamcs
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/sentences.py
    - src/contime/data/series.py
    - src/contime/data/sources/nhamcs.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/nhamcs:
        persist: true
  fetch-physionet:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch physionet
    deps:
    - src/contime/data/sources/physionet.py
    outs:
    - data/raw/physionet:
        persist: true
  prepare-physionet:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare physionet
    deps:
    - data/raw/physionet
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/physionet.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/physionet:
        persist: true
  fetch-physionet_b:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch physionet_b
    deps:
    - src/contime/data/sources/physionet_b.py
    outs:
    - data/raw/physionet_b:
        persist: true
        cache: false
  prepare-physionet_b:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare physionet_b
    deps:
    - data/raw/physionet_b
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/physionet.py
    - src/contime/data/sources/physionet_b.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/physionet_b:
        persist: true
        cache: false
  prepare-planted_notes:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare planted_notes
    deps:
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/planted_notes.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/planted_notes:
        persist: true
  fetch-sepsis:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch sepsis
    deps:
    - src/contime/data/sources/sepsis.py
    outs:
    - data/raw/sepsis:
        persist: true
        cache: false
  prepare-sepsis:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare sepsis
    deps:
    - data/raw/sepsis
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/sepsis.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/sepsis:
        persist: true
        cache: false
  prepare-synthetic:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare synthetic
    deps:
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/synthetic.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/synthetic:
        persist: true
  fetch-ucr:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data fetch ucr
    deps:
    - src/contime/data/sources/ucr.py
    outs:
    - data/raw/ucr:
        persist: true
        cache: false
  prepare-ucr:
    cmd: env PATH=".venv/bin:$PATH" python -m contime.data prepare ucr
    deps:
    - data/raw/ucr
    - src/contime/data/dataset.py
    - src/contime/data/declaration.py
    - src/contime/data/layout.py
    - src/contime/data/series.py
    - src/contime/data/sources/ucr.py
    - src/contime/data/store.py
    - src/contime/errors.py
    outs:
    - data/processed/ucr:
        persist: true
        cache: false
