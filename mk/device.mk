# `make test-device [DEVICE_TESTS=FILTERS]` runs the device tests and benchmarks on this machine's GPU.
# `make device-bundle` only builds them, into a directory whose `run` does the same on a machine with no compiler.

.PHONY: test-device has-cuda-driver device-bundle

BUNDLE := $(OUT)/device-bundle
BUNDLED_PROGRAMS := transport collectives rust_api

test-device: has-cuda-driver device-bundle
	$(BUNDLE)/run $(DEVICE_TESTS)

# The dynamic linker complains of a library that it cannot preload.
has-cuda-driver:
	@test -z "$$(LD_PRELOAD=libcuda.so.1 env true 2>&1)" || { echo 'There is no GPU here: libcuda.so.1 does not load.' \
		'Run `make device-bundle`, and copy the bundle to a machine that has one.' >&2; exit 1; }

# Without hwloc, which the other machine may lack.
device-bundle: CARGO_FLAGS := --profile $(PROFILE) --config mk/test-profile.toml
device-bundle: SELECTION := -p tally-tools -p tally-benches -p tally-tests --bins --test device --test kernels

# The bundle has the layout of target/PROFILE, so the tests' harness finds everything from the path of their binary.
device-bundle: programs library
	rm -rf $(BUNDLE)
	mkdir -p $(BUNDLE)/deps
	cp -RP $(STAGE) $(addprefix $(OUT)/,$(BUNDLED_PROGRAMS)) $(BUNDLE)/
	for tests in device kernels; do \
		cp "$$($(CARGO) build $(CARGO_FLAGS) $(SELECTION) -q --message-format json | \
			sed -n 's|.*"executable":"\([^"]*/deps/'$$tests'-[^"]*\)".*|\1|p')" $(BUNDLE)/deps/$$tests && \
		$(BUNDLE)/deps/$$tests --quiet --ignored ::build_all || exit; \
	done
	cp $(BUNDLE)/c-programs/*/device $(BUNDLE)/speed
	cd $(BUNDLE)/stage && rm -r include share lib/libtally.a && find bin ! -type d ! -name oshrun ! -name tally-osu -delete
	find $(BUNDLE) -type f -perm -u+x -exec strip {} +
	cp mk/run-device-bundle.sh $(BUNDLE)/run
	@du -sh $(BUNDLE)
