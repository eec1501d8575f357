# From the top of the checkout: micromamba create -f environment.yml && micromamba activate agsa
name: agsa
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:  # conda-forge has no Snakemake, and older Polars and DuckDB
      - --requirement requirements.txt
      - --editable .
