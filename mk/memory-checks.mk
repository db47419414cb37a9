# Two slow checks of the unsafe code, which CI does not run.
#
#   make asan [ASAN_TESTS="--lib --test transport"]   runs tests with all of Tally built for AddressSanitizer
#   make miri                                         interprets the unit tests that need no operating system
#
# The first needs the C compiler's libasan. The second needs `rustup +nightly component add miri rust-src`.

.PHONY: asan miri

ASAN_TESTS ?= --lib $(addprefix --test ,transport model collectives conformance triggers rust_api)
ASAN_SELECTION = -p tally-shmem -p tally-tests $(ASAN_TESTS)
ASAN_HOST = $(shell rustc --print host-tuple)
ASAN_OUT = $(TARGET_DIR)/asan/$(ASAN_HOST)/debug
# RUSTC_BOOTSTRAP lets a stable compiler take -Z. Naming the target keeps the sanitizer out of build scripts and macros.
ASAN_ENVIRONMENT = RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address CARGO_BUILD_TARGET=$(ASAN_HOST) \
	CARGO_TARGET_DIR=$(abspath $(TARGET_DIR))/asan TALLY_CC="$(CC) -fsanitize=address" TALLY_CXX="$(CXX) -fsanitize=address"

asan:
	$(ASAN_ENVIRONMENT) $(MAKE) build PROFILE=dev OUT=$(ASAN_OUT) ARCHIVE=$(ASAN_OUT)/libtally_c.a LDFLAGS=-fsanitize=address
	$(ASAN_ENVIRONMENT) $(CARGO) test --no-fail-fast $(ASAN_SELECTION)

MIRI ?= $(CARGO) +nightly miri
MIRI_TESTS := memory::allocator peer::net::protocol progress::background::waitlist api::buffer api::distributed

miri:
	$(MIRI) test -p tally-shmem --lib -- $(MIRI_TESTS)
