# The Python package.
#
#   make wheel      make test-python      make lint-python      make test-python-slow      make bench-python
#
# PYTHON names the interpreter. PYTEST_FLAGS and BENCH_FLAGS go to pytest and to the benchmark.

.PHONY: wheel python-tools test-python lint-python test-python-slow bench-python

PYTHON ?= python3
PYTHON_OUT := $(abspath $(TARGET_DIR))/python
VENV := $(PYTHON_OUT)/venv
REQUIREMENTS := bindings/python/tests/requirements.txt
# An environment with PyTorch, mpi4py and shmem4py, for the slow tests and the benchmark.
PYTHON_PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tally-ci/python-peers
# shmem4py is linked to this tree's libtally, so it is kept apart from that environment, as the wheel is.
PEERS_SITE := $(PYTHON_OUT)/site
WITH_PEERS := PATH="$(PEERS_SITE)/bin:$(abspath $(STAGE))/bin:$(PYTHON_PEERS)/bin:$$PATH" PYTHONPATH=$(PEERS_SITE)
HAS_PYTHON := $(shell $(PYTHON) -c 'import ensurepip, sys; print("yes" * (sys.version_info >= (3, 11)))' 2>/dev/null)

test: test-python
lint: lint-python

wheel:
	rm -f $(TARGET_DIR)/wheels/tally_shmem-*.whl
	$(PYTHON) -m pip wheel --no-deps --wheel-dir $(TARGET_DIR)/wheels .

ifeq ($(HAS_PYTHON),yes)
python-tools: $(VENV)/installed

$(VENV)/installed: $(REQUIREMENTS)
	$(PYTHON) -m venv --clear $(VENV)
	$(VENV)/bin/python -m pip install -q --disable-pip-version-check -r $<
	@touch $@

# The module comes from the same build as the other tests, so the runtime is not compiled again.
test-python: cargo-tests python-tools
	@rm -rf $(OUT)/python && cp -R bindings/python/python $(OUT)/python
	@cp $(OUT)/libtally_python.so $(OUT)/python/tally/_tally.abi3.so
	PATH="$(abspath $(OUT)):$$PATH" PYTHONPATH=$(abspath $(OUT))/python \
		$(VENV)/bin/python -m pytest -m 'not slow' $(PYTEST_FLAGS)

lint-python: python-tools
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
else
python-tools test-python lint-python:
	@echo 'Skipped $@: it needs Python 3.11 or later, with venv; set PYTHON to one.'; [ '$(SKIPS)' != fail ]
endif

$(PYTHON_PEERS)/bin/torchrun:
	micromamba create -qy -p $(PYTHON_PEERS) -c conda-forge python=3.11 pytorch-cpu numpy mpi4py openmpi=5 cffi pip \
		mypy pytest

.PHONY: python-peers
python-peers: build wheel $(PYTHON_PEERS)/bin/torchrun
	rm -rf $(PEERS_SITE)
	$(WITH_PEERS) python -m pip install -q --no-deps --no-cache-dir --target $(PEERS_SITE) \
		$(TARGET_DIR)/wheels/tally_shmem-*.whl shmem4py==1.0.0

test-python-slow: python-peers
	$(WITH_PEERS) TEST_WHEELS=$(abspath $(TARGET_DIR))/wheels python -m pytest $(PYTEST_FLAGS)

bench-python: python-peers
	$(STAGE)/bin/oshcc -O2 -shared -fPIC -o $(PYTHON_OUT)/put_loop.so benches/python/put_loop.c
	$(WITH_PEERS) OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 $(PYTHON_PEERS)/bin/mpirun -np 2 --mca btl self,sm \
		python benches/python/put_latency.py $(PYTHON_OUT)/put_loop.so $(BENCH_FLAGS)
