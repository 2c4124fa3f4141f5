# Needs only make and Python 3.11 or later. To choose the Python: make clean test PYTHON=python3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: help bench test lint package publish pins clean

help:
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

bench: $(INSTALLED)  ## compare the solvers, and write results/latest/
	$(BIN)/pytest --benchmark-only $(ARGS)

test: $(INSTALLED)  ## run the tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(INSTALLED)  ## ruff on all code, strict mypy on the source
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

package: $(INSTALLED)  ## install from git and from a wheel, and prove the lowest versions
	.ci/check-package $(BIN)/python

publish: $(INSTALLED)  ## run the standard and large suites into results/
	$(BIN)/python -m pip install --quiet --constraint pins.txt --editable ".[intelex,piqp,rehline]"
	$(BIN)/svmbench run --suite standard --out build/standard
	$(BIN)/python benches/publish.py build/standard results
	$(BIN)/svmbench run --suite large --out build/large
	$(BIN)/python benches/publish.py build/large results/large

pins:  ## rewrite pins.txt with the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/python -m pip install --quiet --editable ".[dev,piqp,rehline]"
	build/pins/bin/python -m pip freeze --exclude-editable > pins.txt

clean:  ## delete the environment, the caches and results/latest/
	rm -rf $(VENV) build dist *.egg-info results/latest .hypothesis .*_cache
	find . -name __pycache__ -type d -prune -exec rm -rf {} +

$(INSTALLED): pins.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("svmbench needs Python 3.11 or later; try: make PYTHON=python3.11 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint pins.txt --editable ".[dev]"
	touch $@
