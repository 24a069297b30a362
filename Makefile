IS_WINDOWS = $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(IS_WINDOWS),python,python3)
JOBS ?= 3
TOOL = $(PYTHON) -m scripts.toolchain
UV = "$$($(TOOL) uv)"
BIN = .venv/$(if $(IS_WINDOWS),Scripts,bin)
LOCK = $(UV) pip compile --quiet --custom-compile-command "make lock" --no-annotate
export SAM_CLI_TELEMETRY = 0
ifneq ($(IS_WINDOWS),)
# The checkout's files are UTF-8, which is not the default on Windows.
export PYTHONUTF8 = 1
endif

.PHONY: help install demo test quick check soak bench bench-limits local invoke chunker-package lock docs

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

install: ## Install docweir, its extras and the test tools into .venv, or repair it
	@$(PYTHON) -m scripts.install everything

demo: ## Ingest the example handbook and ask it two questions
	@$(PYTHON) -m scripts.install product
	$(BIN)/docweir ingest examples/handbook --store .docweir/demo
	$(BIN)/docweir search "How many days of holiday do I get?" --limit 2 --store .docweir/demo
	$(BIN)/docweir search "What should I do if my laptop is stolen?" --limit 2 --store .docweir/demo

test: check ## Run every check and test, the deployed ones included (in one process: JOBS=0)
	$(BIN)/python -m pytest -p tests.parallel --numprocesses $(JOBS) --dist loadgroup --no-loadscope-reorder --cov

quick: install ## Run the fast tests, with no emulator and no browser
	$(BIN)/python -m pytest -p tests.parallel --numprocesses 2 --dist loadgroup -m "not (soak or deployed or moto or browser or slow)"

check: install ## Run ruff, mypy and the check of import directions
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

soak: install ## Run the whole-corpus and load tests
	$(BIN)/python -m pytest -m soak

bench: install ## Time each command, the Python API, MCP, each format and each function
	@$(BIN)/python -W ignore -m compileall -qq layers/core .venv/lib || true
	$(BIN)/python benchmarks/local_speed.py
	$(BIN)/python benchmarks/assistant_speed.py
	$(BIN)/python -m benchmarks.reading_growth
	PYTHONPATH=. $(BIN)/python benchmarks/handler_speed.py

bench-limits: install ## Time the functions on files at the stated limits
	PYTHONPATH=. $(BIN)/python benchmarks/handler_speed.py limits

local: install ## Serve seeded stand-ins for AWS on loopback, for `sam local invoke`
	$(BIN)/python -m scripts.local $(if $(BIND),--host $(BIND))

invoke: install ## Run the samples in events/ on the built functions, without Docker (one: FUNCTION=chunker [EVENT=file])
	$(BIN)/python -m scripts.invoke $(FUNCTION) $(if $(EVENT),--event "$(EVENT)") $(if $(BUILT),--built "$(BUILT)")

docs: install ## Regenerate the schemas, and the parts of the docs that come from the code
	$(BIN)/python -m scripts.schemas
	$(BIN)/python -m scripts.docs

chunker-package: ## Build examples/chunker-only into a zip in dist/ that needs no checkout (or ARCHITECTURE=x86_64)
	$(PYTHON) -m scripts.package_chunker $(or $(ARCHITECTURE),arm64)

lock: ## Regenerate the pinned requirements after a change to pyproject.toml or a .in file
	$(LOCK) --universal --python-version 3.11 pyproject.toml --all-extras --group dev -o requirements/dev.txt
	for tool in sam ministack runtime checkov; do \
		$(LOCK) --universal --python-version 3.13 requirements/$$tool.in -o requirements/$$tool.txt || exit; done
	for layer in core formats endpoint; do \
		$(LOCK) --python-version 3.13 --python-platform aarch64-manylinux_2_34 -c requirements/dev.txt \
			layers/$$layer/requirements.in -o layers/$$layer/requirements.txt || exit; done
