PYTHON ?= python3
BIN := .venv/bin
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu
PACKAGES := cli engine replay server
# Most tests use tiny models, for which two processes of one thread beat one of two.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

BIOME := $(or $(shell command -v biome 2>/dev/null),build/biome/bin/biome)

.PHONY: run test test-all lint common-things tagger condition-tagger topic-tagger completer reinstall

run: .venv/installed
	$(BIN)/longwatch serve $(ARGS)

test: .venv/installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

test-all: .venv/installed-dev
	$(PYTEST) $(ARGS)

# mypy can't follow setuptools' package-dir mapping, so it reads the folders through links.
lint: .venv/installed-dev | $(BIOME)
	$(BIOME) ci --error-on-warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing/longwatch
	for package in $(PACKAGES); do ln -sfn ../../../$$package build/typing/longwatch/$$package; done
	$(BIN)/mypy
	$(BIN)/mypy deploy/soak.py deploy/dashboard.py deploy/gpu_check.py
	PYTHONPATH=build/typing $(BIN)/lint-imports

common-things: .venv/installed
	$(BIN)/python -c 'from longwatch.engine._journal.index import write_common_things as write; write()'

tagger: .venv/installed
	$(BIN)/python -c 'from longwatch.engine._wording.tagger.training import write_question_weights as write; write()'

condition-tagger: .venv/installed
	$(BIN)/python -c 'from longwatch.engine._wording.tagger.training import write_condition_weights as write; write()'

topic-tagger: .venv/installed
	$(BIN)/python -c 'from longwatch.engine._wording.tagger.training import write_topic_weights as write; write()'

completer: .venv/installed
	$(BIN)/python -c 'from longwatch.engine._wording.completer.training import write_weights as write; write()'

build/biome/bin/biome:
	@command -v micromamba >/dev/null || { echo "make lint needs biome 2.4 on PATH, or micromamba to install it"; exit 1; }
	micromamba create --quiet --yes --prefix $(CURDIR)/build/biome --channel conda-forge 'biome=2.4'

STALE := $(shell TORCH_INDEX_URL='$(TORCH_INDEX_URL)' deploy/install.sh --is-sound || echo reinstall)

.venv/installed: pyproject.toml constraints.txt $(STALE)
	PYTHON='$(PYTHON)' deploy/install.sh . $(TORCH_CPU_INDEX)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt $(STALE)
	PYTHON='$(PYTHON)' deploy/install.sh '.[dev]'
	touch .venv/installed $@
