PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
DEMO_READY := $(VENV)/.demo-installed
EXTRAS := heic,osdp,site,tools,dev

# Installs the checkout with the extras given. Twice quiet, pip prints only errors.
define install_with
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("facelatch needs Python 3.11 or later; name one, as in: make PYTHON=python3.13")'
	@echo "Installing into $(VENV). The first time, this takes a minute or two."
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --quiet --disable-pip-version-check --editable '.[$(1)]'
endef

.PHONY: install demo try test lint coverage-core

install: $(READY)

$(READY): pyproject.toml
	$(call install_with,$(EXTRAS))
	@touch $@ $(DEMO_READY)

$(DEMO_READY): pyproject.toml
	$(call install_with,demo)
	@touch $@

demo: $(DEMO_READY)
	@$(BIN)/facelatch-tools demo

try: $(DEMO_READY)
	@$(BIN)/facelatch-tools try $(if $(SOURCE),--source "$(SOURCE)") $(if $(KEEP),--keep "$(KEEP)")

# One thread each, since the test workers already fill the cores.
test: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --dist worksteal $(TESTS)

lint: $(READY)
	$(BIN)/ruff check . .ci
	$(BIN)/ruff format --check . .ci
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

coverage-core: $(READY)
	$(BIN)/coverage run --branch --source=edge/facelatch/core --module pytest --quiet tests/facelatch/core
	$(BIN)/coverage report --show-missing --fail-under=100
