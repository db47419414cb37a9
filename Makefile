# Builds Tally into an installed tree, target/release/stage, and tests, installs or packs that tree.
#
#   make build      make run      make test [SKIPS=fail]      make test-slow      make test-chaos [SEED=N]      make lint      make clean
#   make install PREFIX=DIR       make package
#
# PROFILE=dev builds without optimisation, into target/debug/stage. HWLOC=yes|no overrides the detection.

CARGO ?= cargo
PROFILE ?= release
PREFIX ?= /usr/local
HWLOC ?= $(if $(filter dev,$(PROFILE)),no,$(shell pkg-config --atleast-version=2.1 hwloc 2>/dev/null && echo yes))

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
OUT := $(TARGET_DIR)/$(PROFILE:dev=debug)
STAGE := $(OUT)/stage
MANUALS := $(STAGE)/share/man/man1
FEATURES := $(if $(filter yes,$(HWLOC)),--features tally-tools/hwloc)
CARGO_FLAGS := --profile $(PROFILE) $(FEATURES)
TEST_FLAGS := $(CARGO_FLAGS) --config mk/test-profile.toml
TESTED := --workspace --exclude tally-c
PROGRAMS := oshcc oshrun oshinfo tally-osu
# The other names under which Open MPI and Sandia OpenSHMEM install oshcc.
WRAPPER_NAMES := oshc++ oshcxx oshCC shmemcc shmemc++ shmemcxx shmemCC
PACKAGE := tally-$(VERSION)-$(shell uname -m)

# Cargo picks features by what it is asked for, so `make test` builds the stage and the tests in one go.
SELECTION := -p tally-tools -p tally-benches
test test-slow cargo-tests: SELECTION := $(TESTED) --lib --bins --tests
test test-slow cargo-tests: CARGO_FLAGS := $(TEST_FLAGS)

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.PHONY: build cargo cargo-tests programs manuals run test test-slow test-chaos lint install package clean

build: programs manuals library

# The library's build spends minutes on one core, so it starts beside the programs'. Unlike a background job, a pipeline
# ends on Ctrl-C. A failure of the library shows when `cargo-library` repeats the command.
cargo:
	$(BUILD_LIBRARY) >&2 | $(CARGO) build $(CARGO_FLAGS) $(SELECTION)

# Only the longest step of `make test`, for CI to run beside others.
cargo-tests:
	$(CARGO) build $(CARGO_FLAGS) $(SELECTION)

programs: cargo
	@mkdir -p $(STAGE)/bin $(STAGE)/share/doc/tally
	@ln -f $(addprefix $(OUT)/,$(PROGRAMS)) $(STAGE)/bin/
	@for name in $(WRAPPER_NAMES); do ln -sf oshcc $(STAGE)/bin/$$name; done
	@ln -sf oshrun $(STAGE)/bin/shmemrun
	@cp LICENSE-* $(STAGE)/share/doc/tally/

# Each program writes its own page from its command line.
manuals: programs
	@mkdir -p $(MANUALS)
	@for name in $(PROGRAMS); do $(STAGE)/bin/$$name --man-page >$(MANUALS)/$$name.1 || exit; done
	@for name in $(WRAPPER_NAMES); do ln -sf oshcc.1 $(MANUALS)/$$name.1; done
	@ln -sf oshrun.1 $(MANUALS)/shmemrun.1

run: build
	$(STAGE)/bin/oshrun -np 2 $(STAGE)/bin/tally-osu put_latency

test: build
	$(if $(SKIPS),TEST_SKIPS=$(SKIPS)) mk/run-tests.sh $(CARGO) test $(CARGO_FLAGS) $(TESTED) --no-fail-fast

test-slow: build
	$(if $(SKIPS),TEST_SKIPS=$(SKIPS)) $(CARGO) test $(CARGO_FLAGS) $(TESTED) --no-fail-fast \
		--test rdma --test downstream --test release --test compile_fail -- --ignored

test-chaos: export TALLY_CHAOS = $(or $(SEED),1)
test-chaos: test

lint: check-generated
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(FEATURES) --workspace --all-targets -- -D warnings

# Through the environment, so that the shell does not interpret the paths. Not every shell expands PREFIX=~.
install: export INSTALL_DESTDIR := $(value DESTDIR)
install: export INSTALL_PREFIX := $(value PREFIX)
install: build
	@expanded() { case "$$1" in \
		"~" | "~/"*) printf %s "$${HOME:?is needed to expand ~}$${1#?}";; \
		"~"*) printf 'Cannot expand %s; give the whole path.\n' "$$1" >&2; return 1;; \
		*) printf %s "$$1";; \
	esac; }; \
	root=$$(expanded "$$INSTALL_DESTDIR" && expanded "$$INSTALL_PREFIX") && \
	mkdir -p -- "$$root" && cp -RP --remove-destination -- $(STAGE)/* "$$root" && \
	printf 'Installed in %s\n' "$$root"

package: build
	tar -czf $(OUT)/$(PACKAGE).tar.gz -C $(OUT) --owner=0 --group=0 --transform 's,^stage,$(PACKAGE),S' stage

clean:
	$(CARGO) clean

include $(sort $(wildcard mk/*.mk))
