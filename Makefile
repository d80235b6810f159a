PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
EXTRAS := dask,games,images,pandas,torch,vision,web

.PHONY: demo test lint bench handover

demo: .venv/.core
	$(BIN)/typica demo --report demo.html

test: .venv/.test
	$(BIN)/pytest -q -n auto

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel, each extra and the lowest versions, each in an empty environment.
handover: .venv/.test
	$(BIN)/pytest -q -m handover

# ONLY=monitor.tables runs one benchmark.
bench: .venv/.bench
	$(BIN)/python -m benchmarks --data $(DATA) $(ONLY)

.venv/.core: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q "pip>=25.1"
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.test: .venv/.core
	$(BIN)/python -m pip install -q -e ".[$(EXTRAS)]" --group test
	touch $@

.venv/.bench: .venv/.test $(wildcard benchmarks/*/requirements.txt)
	$(BIN)/python -m pip install -q $(addprefix -r ,$(wildcard benchmarks/*/requirements.txt))
	touch $@
