PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo test lint sample docs benchmarks

install: .venv/installed

demo: .venv/installed
	$(BIN)/radiomap demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# mypy and import-linter do not follow setuptools' package-dir, so they read a copy laid out as the wheel is.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -R radiomap pyproject.toml build/lint && cp -R cli migrations models build/lint/radiomap
	cd build/lint && ../../$(BIN)/mypy --strict --cache-dir ../../.mypy_cache radiomap
	cd build/lint && ../../$(BIN)/lint-imports --no-cache

sample: .venv/installed
	$(BIN)/python -m radiomap.sample sample_db

docs: .venv/installed
	$(BIN)/python docs/generate_cli.py > docs/cli.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch .venv/installed $@
