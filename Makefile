PYTHON ?= python3
CORES ?= all
# Goals for Snakemake, such as reports/agsa/index.html. By default, every shipped study.
GOALS ?=
RUN := PATH="$(CURDIR)/.venv/bin:$$PATH"

.PHONY: study test lint install

study: install
	$(RUN) snakemake --cores $(CORES) $(GOALS)

test: install
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) snakefmt --check Snakefile workflow
	$(RUN) snakemake --lint

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "agsa needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	touch $@
