#!/bin/bash
# Rewrites src/generated.rs of the named -sys crates (default: all) from the installed headers.
# Each crate gives its headers in wrapper.h, and its bindgen arguments, one a line, in bindgen.args.
# Needs bindgen (cargo install bindgen-cli), libclang, pkg-config and the libraries' -dev packages.
set -euo pipefail
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- libfabric-sys pmix-sys rdma-core-sys

for crate in "$@"; do
    case $crate in
        libfabric-sys)
            package=libfabric
            # The crate binds the oldest symbol versions, whose structures later headers lengthen.
            pkg-config --max-version=1.17.99 "$package" || { echo "$0: needs libfabric 1.17's headers" >&2; exit 1; }
            ;;
        pmix-sys) package=pmix ;;
        rdma-core-sys) package=libibverbs ;;
        *) echo "usage: $0 [libfabric-sys] [pmix-sys] [rdma-core-sys]" >&2; exit 2 ;;
    esac
    mapfile -t arguments <"$crate/bindgen.args"
    includes=$(pkg-config --cflags-only-I "$package")
    BINDGEN_EXTRA_CLANG_ARGS=$includes bindgen "$crate/wrapper.h" --output "$crate/src/generated.rs" \
        --no-doc-comments --no-layout-tests --disable-header-comment --merge-extern-blocks \
        --rust-target 1.85 --rust-edition 2024 "${arguments[@]}"
    rustfmt --edition 2024 "$crate/src/generated.rs"
done
