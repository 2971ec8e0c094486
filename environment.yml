# micromamba create --file environment.yml && micromamba activate contime
name: contime
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:  # Snakemake is not on conda-forge, and one resolver for all keeps the pins
      - --constraint constraints.txt
      - --editable .[study]
