PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint check-wheels benchmark

run: .venv/installed
	@$(BIN)/chat-cli $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-wheels: .venv/installed-dev
	$(BIN)/python scripts/check_wheels.py

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "chat-cli needs Python 3.15 or later: try make PYTHON=python3.15")'
	@$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing chat-cli into .venv (once; about a minute)" >&2
	@$(BIN)/pip install --quiet --editable . >&2
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
