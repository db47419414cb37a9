# Two slow checks of the unsafe code, which CI does not run.
#
#   make asan [ASAN_TESTS="--lib --test transport"]   runs tests with all of Tally built for AddressSanitizer
#   make miri                                         interprets the unit tests that need no operating system
#
# The first needs the C compiler's libasan. The second needs `rustup +nightly component add miri rust-src`.

.PHONY: asan miri

ASAN_TESTS ?= --lib $(addprefix --test ,transport model collectives conformance triggers rust_api)
ASAN_SELECTION = -p tally-shmem -p tally-tests $(ASAN_TESTS)
# The first two choose a compiler or a sanitizer of their own. The last bounds memory, of which the quarantine keeps much.
ASAN_SKIPS := takes_volatile_and_complex_arguments under_the_race_detector due_operations_to_a_stopped_pe
ASAN_HOST = $(shell rustc --print host-tuple)
ASAN_OUT = $(TARGET_DIR)/asan/$(ASAN_HOST)/debug
# RUSTC_BOOTSTRAP lets a stable compiler take -Z. Naming the target keeps the sanitizer out of build scripts and macros.
ASAN_ENVIRONMENT = RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address CARGO_BUILD_TARGET=$(ASAN_HOST) \
	CARGO_TARGET_DIR=$(abspath $(TARGET_DIR))/asan TALLY_CC="$(CC) -fsanitize=address" TALLY_CXX="$(CXX) -fsanitize=address"
# Start-up reads the program's globals as whole pages, red zones included, so globals get none. Some unit tests leak on
# purpose, so neither target looks for leaks.
ASAN_ENVIRONMENT += ASAN_OPTIONS=report_globals=0:detect_leaks=0

asan:
	$(ASAN_ENVIRONMENT) $(MAKE) build PROFILE=dev OUT=$(ASAN_OUT) ARCHIVE=$(ASAN_OUT)/libtally_c.a LDFLAGS=-fsanitize=address
	$(ASAN_ENVIRONMENT) $(CARGO) test --no-fail-fast $(ASAN_SELECTION) -- $(addprefix --skip ,$(ASAN_SKIPS))

CARGO_MIRI ?= $(CARGO) +nightly miri
# The protocol's other simulations take too long to interpret.
MIRI_TESTS ?= memory::allocator progress::background::waitlist api::buffer api::distributed peer::cross_memory \
	protocol::burst links_are_cut hostile_packets late_windows a_flag_behind_bulk_data_and_a_fence

miri:
	MIRIFLAGS="-Zmiri-ignore-leaks -Zmiri-permissive-provenance" $(CARGO_MIRI) test -p tally-shmem --lib -- $(MIRI_TESTS)
