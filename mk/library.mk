# The C library, its headers and its package files.

.PHONY: library cargo-library generate check-generated

C_SOURCE := bindings/c
LIBRARY_PROFILE := $(PROFILE:release=library)
ARCHIVE := $(TARGET_DIR)/$(LIBRARY_PROFILE:dev=debug)/libtally_c.a
SONAME := libtally.so.$(firstword $(subst ., ,$(VERSION)))
# What Rust's standard library needs from the system. oshcc reads it from tally.pc.
SYSTEM_LIBRARIES := -lpthread -ldl -lm -lrt -lutil
HEADERS := $(patsubst $(C_SOURCE)/%,$(STAGE)/%,$(wildcard $(C_SOURCE)/include/*.h $(C_SOURCE)/include/*/*.h))
PACKAGE_FILES := $(addprefix $(STAGE)/lib/,pkgconfig/tally.pc cmake/Tally/TallyConfig.cmake \
	cmake/Tally/TallyConfigVersion.cmake)
RACES := $(STAGE)/lib/libtally_races.so $(STAGE)/lib/tally/races.specs
BUILD_LIBRARY := $(CARGO) build --profile $(LIBRARY_PROFILE) -p tally-c
GENERATE := $(CARGO) run -q -p tally-c-generator --

library: $(STAGE)/lib/libtally.a $(STAGE)/lib/libtally.so $(RACES) $(HEADERS) $(PACKAGE_FILES)

# Cargo decides whether this is fresh; make then looks at its date.
$(ARCHIVE): cargo-library ;

cargo-library:
	$(BUILD_LIBRARY)

$(STAGE)/lib/libtally.a: $(ARCHIVE)
	@mkdir -p $(@D)
	@cp $< $@

# -Bsymbolic makes calls and data inside the library direct. Tools still override what programs call.
# nodelete, because the library registers exit and fork handlers.
# Sorting puts each module's functions together, so that starting a PE maps a third fewer pages of code.
$(STAGE)/lib/$(SONAME): $(STAGE)/lib/libtally.a $(C_SOURCE)/packaging/libtally.map
	$(CC) -shared $(LDFLAGS) -o $@ -Wl,-soname,$(SONAME),--version-script=$(C_SOURCE)/packaging/libtally.map \
		-Wl,-Bsymbolic,--gc-sections,--sort-section=name,-z,defs,-z,now,-z,nodelete,-z,noexecstack \
		-Wl,--whole-archive $< -Wl,--no-whole-archive $(SYSTEM_LIBRARIES)

$(STAGE)/lib/libtally.so: $(STAGE)/lib/$(SONAME)
	ln -sf $(SONAME) $@

# What `oshcc --races` links in place of ThreadSanitizer's library. Under any sanitizer, its names would clash with the compiler's.
$(STAGE)/lib/libtally_races.so: $(wildcard $(C_SOURCE)/races/*.[ch]) $(STAGE)/lib/libtally.so
	$(CC) -shared -fPIC -O2 -std=gnu11 -Wall -Wextra -Werror -D_GNU_SOURCE -fvisibility=hidden $(LDFLAGS) -fno-sanitize=all -o $@ \
		$(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mcx16) \
		$(filter %.c,$^) -Wl,-soname,$(@F),-rpath,'$$ORIGIN',-z,nodelete -L$(@D) -ltally -lpthread -ldl

$(STAGE)/lib/tally/races.specs: $(C_SOURCE)/races/gcc.specs
	@mkdir -p $(@D)
	@cp $< $@

$(HEADERS): $(STAGE)/%: $(C_SOURCE)/%
	@mkdir -p $(@D)
	@cp $< $@

$(PACKAGE_FILES): $(wildcard $(C_SOURCE)/packaging/*.in) Cargo.toml
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/; s/@SONAME@/$(SONAME)/; s/@SYSTEM_LIBRARIES@/$(SYSTEM_LIBRARIES)/' \
		$(C_SOURCE)/packaging/$(@F).in >$@

generate:
	$(GENERATE) $(C_SOURCE)/include/tally

check-generated:
	rm -rf $(TARGET_DIR)/generated
	$(GENERATE) $(TARGET_DIR)/generated
	@diff -ru -x 'inline*.h' -x 'kernel_*.h' -x arguments.h -x shmem4py.h $(C_SOURCE)/include/tally $(TARGET_DIR)/generated || { echo 'Run `make generate`.'; exit 1; }
