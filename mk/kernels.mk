# The runtime's GPU kernels. Their PTX is committed, so that a build needs neither clang nor a CUDA toolkit.

.PHONY: generate-kernels

KERNELS := runtime/src/memory/device/cuda/kernels
KERNELS_PTX ?= $(KERNELS).ptx
CLANG ?= clang

# Without contraction, each product is rounded as it is on the host.
generate-kernels:
	$(CLANG) -x cuda -std=c++17 --cuda-device-only --cuda-gpu-arch=sm_70 -nocudainc -nocudalib --cuda-path=/nonexistent \
		-Xclang -target-feature -Xclang +ptx63 -O2 -ffp-contract=off -fno-strict-aliasing -Wall -Wextra -Werror \
		-S -o $(KERNELS_PTX) $(KERNELS).cu
