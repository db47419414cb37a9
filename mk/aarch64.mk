# `make test-aarch64` cross-builds Tally and runs its conformance and ordering tests on an emulated AArch64 machine,
# with pages of 4 KiB and of 64 KiB. It is too slow for CI. On Debian 12 it needs
#
#   rustup target add aarch64-unknown-linux-gnu
#   apt-get install gcc-aarch64-linux-gnu qemu-system-arm cpio xz-utils flex bison bc
#
# AARCH64_SYSROOT=DIR takes Rust's standard library from DIR/lib/rustlib instead. AARCH64_PAGES=4 or 64 runs one guest.

.PHONY: test-aarch64 aarch64-root

AARCH64_PAGES ?= 4 64
AARCH64 := aarch64-unknown-linux-gnu
AARCH64_CC := aarch64-linux-gnu-gcc
AARCH64_OUT := $(TARGET_DIR)/$(AARCH64)/$(PROFILE:dev=debug)
AARCH64_ROOT := $(AARCH64_OUT)/root
AARCH64_STAGE := $(AARCH64_ROOT)/stage
AARCH64_CARGO := CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$(AARCH64_CC) \
	$(if $(AARCH64_SYSROOT),CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS=--sysroot=$(AARCH64_SYSROOT))
AARCH64_COMPILE := $(AARCH64_CC) -Wall -Wextra -Werror -pthread -I$(AARCH64_STAGE)/include -L$(AARCH64_STAGE)/lib
AARCH64_LIBRARIES := ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libgcc_s.so.1

test-aarch64: aarch64-root
	for pages in $(AARCH64_PAGES); do tests/aarch64/guest.sh $$pages $(AARCH64_ROOT) || exit; done

# The guest's files.
aarch64-root:
	$(AARCH64_CARGO) CARGO_BUILD_TARGET=$(AARCH64) $(MAKE) library CC=$(AARCH64_CC) STAGE=$(AARCH64_STAGE) \
		ARCHIVE=$(TARGET_DIR)/$(AARCH64)/$(LIBRARY_PROFILE:dev=debug)/libtally_c.a
	$(AARCH64_CARGO) $(CARGO) build --profile $(PROFILE) --target $(AARCH64) -p tally-tools -p tally-tests \
		--bin oshrun --bin transport
	mkdir -p $(AARCH64_ROOT)/bin $(AARCH64_ROOT)/lib
	cp $(AARCH64_OUT)/oshrun $(AARCH64_OUT)/transport $(AARCH64_ROOT)/bin/
	for library in $(AARCH64_LIBRARIES); do cp "$$($(AARCH64_CC) -print-file-name=$$library)" $(AARCH64_ROOT)/lib/; done
	$(AARCH64_COMPILE) -o $(AARCH64_ROOT)/bin/conformance tests/c/conformance/main.c -fwrapv -ltally
	$(AARCH64_COMPILE) -o $(AARCH64_ROOT)/bin/ordering tests/c/programs/ordering.c -O2 -ltally
	$(AARCH64_COMPILE) -o $(AARCH64_ROOT)/bin/inlined tests/c/c_api/inlined.c -O2 -ltally
	$(AARCH64_COMPILE) -o $(AARCH64_ROOT)/bin/globals tests/c/programs/globals.c -ltally
	$(AARCH64_COMPILE) -o $(AARCH64_ROOT)/bin/habits tests/c/programs/habits.c -ltally
	$(AARCH64_COMPILE) -o $(AARCH64_ROOT)/bin/habits-static tests/c/programs/habits.c -static -ltally $(SYSTEM_LIBRARIES)
