# Every target does its own set-up. Choose an interpreter with: make test PYTHON=python3.15
PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint bench bench-commands bench-load bench-workbench constraints

demo: .venv/.runtime
	$(BIN)/wasptui demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

bench: bench-commands bench-load

bench-commands: .venv/.runtime
	$(BIN)/python benchmarks/commands.py $(ARGS)

bench-load: .venv/.dev
	$(BIN)/python benchmarks/load.py $(LOAD_ARGS)

bench-workbench: .venv/.dev
	$(BIN)/python benchmarks/workbench.py $(ARGS)

# A scratch environment, so that nothing installed by hand gets pinned.
constraints:
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(PYTHON) -m venv "$$scratch"; \
	"$$scratch/bin/python" $(INSTALL) --no-compile --editable '.[dev]'; \
	"$$scratch/bin/python" -m pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools \
		> "$$scratch/pins"; \
	{ echo '# Written by `make constraints`.'; cat "$$scratch/pins"; } > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "wasptui needs Python 3.15 or newer: set PYTHON")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing wasptui into .venv"
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing wasptui and its development tools into .venv"
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.runtime
