#!/bin/bash
# Prints the directory that holds the guest's kernel and initial file system, making them if need be.
# The kernel is Debian's: downloaded and unpacked into the user's cache directory, never installed.
set -euo pipefail
rig=$(cd "$(dirname "$0")" && pwd)
modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay dummy crc32_generic ib_uverbs rdma_ucm rdma_rxe)

version=$(cat "$rig/image.sh" "$rig/init" | cksum | cut -d ' ' -f 1)
image=${XDG_CACHE_HOME:-$HOME/.cache}/tally/rdma-rig/$version

# Copies a module after those that it depends on. One that is built into the kernel has no file.
add_module() {
    local name=${1//-/_} file dependency
    [ ! -e "root/modules/$name.ko" ] || return 0
    file=$(find package -name "${name//_/[-_]}.ko*")
    [ -n "$file" ] || return 0
    xz --decompress --force --stdout "$file" >"root/modules/$name.ko"
    for dependency in $(grep -az '^depends=' "root/modules/$name.ko" | tr ',\0' '  ' | cut -d = -f 2); do
        add_module "$dependency"
    done
    echo "$name" >>root/modules/order
}

make_image() {
    local package module
    rm -rf "$image/work"
    mkdir -p "$image"/work/root/{bin,modules}
    cd "$image/work"
    package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ && !found++ { print $2 }')
    apt-get -qq download "$package" 2>apt.log || { cat apt.log; exit 1; }
    dpkg --extract ./*.deb package
    for module in "${modules[@]}"; do add_module "$module"; done
    cp "$(command -v busybox)" root/bin/
    install -m 755 "$rig/init" root/init
    (cd root && find . | cpio --quiet --create --format newc) >initrd
    mv package/boot/vmlinuz-* ../vmlinuz
    mv initrd ..
    rm -rf "$image/work"
}

mkdir -p "$image"
(
    flock 9
    [ -e "$image/initrd" ] || make_image
) 9>"$image/lock" >&2
echo "$image"
