PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OUT ?= out/demo
SYNTHETIC := build/synthetic-demo.parquet
CORPUS ?= $(SYNTHETIC)

.PHONY: demo test test-slow lint docs zip

demo: $(VENV)/.installed $(if $(filter $(SYNTHETIC),$(CORPUS)),$(SYNTHETIC))
	$(BIN)/lnre profile "$(CORPUS)" --out "$(OUT)"

test: $(VENV)/.installed-dev
	$(BIN)/pytest -m "not slow"

test-slow: $(VENV)/.installed-dev
	$(BIN)/pytest -m slow

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.installed
	$(BIN)/python scripts/api_reference.py docs/api.md

# The package for spark-submit --py-files.
zip:
	mkdir -p dist
	$(PYTHON) -m zipfile -c dist/lnre_spark.zip lnre_spark

$(SYNTHETIC): | $(VENV)/.installed
	mkdir -p $(@D)
	$(BIN)/python -m lnre_spark.text.synthetic $@

$(VENV)/.installed: setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[spark]"
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[spark,dev]"
	touch $@
