#!/bin/bash
# Prints a directory that holds busybox and two AArch64 kernels, kernel-4 and kernel-64, making them if need be.
# The first kernel is Debian's. Debian has none with pages of 64 KiB, so the second is built from its source.
# The packages are unpacked into the user's cache directory, never installed.
set -euo pipefail
rig=$(cd "$(dirname "$0")" && pwd)
version=$(cat "$rig/image.sh" "$rig/kernel-64k.config" | cksum | cut -d ' ' -f 1)
image=${XDG_CACHE_HOME:-$HOME/.cache}/tally/aarch64/$version

# Package lists of its own let apt see arm64 without any change to the system.
arm64=(-o "Dir::State::Lists=$image/work/lists" -o "Dir::Cache=$image/work" -o Dir::State::status=/dev/null
    -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root)

# Prints the package that a metapackage such as linux-source stands for.
current() {
    apt-cache "${arm64[@]}" depends "$1" | awk '/Depends: linux-/ && !found++ { print $2 }'
}

make_image() {
    rm -rf "$image/work"
    mkdir -p "$image"/work/{lists/partial,source}
    cd "$image/work"
    apt-get -qq "${arm64[@]}" update
    apt-get -qq "${arm64[@]}" download busybox-static "$(current linux-image-arm64)" "$(current linux-source)"
    for package in ./*.deb; do
        dpkg --fsys-tarfile "$package" | tar --extract --exclude=./lib/modules
    done
    tar --extract --file usr/src/linux-source-*.tar.xz --directory source --strip-components 1
    local build=(make --silent -C source "-j$(nproc)" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
    cat source/kernel/configs/tiny{-base,}.config "$rig/kernel-64k.config" >wanted.config
    MAKEFLAGS= "${build[@]}" "KCONFIG_ALLCONFIG=$PWD/wanted.config" allnoconfig
    MAKEFLAGS= "${build[@]}" Image
    mv bin/busybox ..
    mv boot/vmlinuz-* ../kernel-4
    mv source/arch/arm64/boot/Image ../kernel-64
    rm -rf "$image/work"
}

mkdir -p "$image"
(
    flock 9
    [ -e "$image/kernel-64" ] || make_image
) 9>"$image/lock" >&2
echo "$image"
