PYTHON ?= python$(shell cat .python-version)
WHEELS ?= dist/wheels
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench endurance fuzz wheels

demo: $(VENV)/.runtime
	$(BIN)/gestured demo $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

endurance: $(VENV)/.dev
	$(BIN)/python -m benchmarks.endurance $(ARGS)

fuzz: $(VENV)/.fuzz
	$(BIN)/python -m fuzz $(ARGS)

wheels: | $(BIN)/pip
	PYTHON=$(BIN)/python deploy/wheels.sh $(WHEELS) $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo 'gestured needs Python 3.14: install it, or give its path as in make PYTHON=/opt/python/bin/python3' >&2; exit 2; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.fuzz: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[fuzz]'
	@touch $@ $(VENV)/.runtime

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[qnn,keys,render,video,train,cluster,dev]'
	@touch $@ $(VENV)/.runtime
