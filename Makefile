PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo run test soak lint bench reference

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/harmonic demo

run: install
	$(BIN)/harmonic serve

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

soak: install
	SOAK_ROUNDS=100 $(BIN)/pytest tests/end_to_end/test_crashes.py $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m pip install --quiet --quiet --editable '.[dev,bench]'
	$(BIN)/python -m ops.bench $(ARGS)

reference: install
	$(BIN)/python -m ops.reference docs
