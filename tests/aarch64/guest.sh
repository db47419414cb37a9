#!/bin/bash
# Usage: guest.sh PAGE_KIB ROOT
#
# Boots an emulated AArch64 machine with pages of 4 or 64 KiB, in which `init` runs the programs that mk/aarch64.mk
# has put in the directory ROOT. The guest has no network card and no disk. Its processor is Graviton2's.
set -euo pipefail
[ $# = 2 ] || { echo "usage: $0 PAGE_KIB ROOT" >&2; exit 2; }
rig=$(cd "$(dirname "$0")" && pwd)
image=$("$rig/image.sh")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -a -- "$2" "$work/root"
mkdir -p "$work"/root/{dev,proc,sys,tmp}
cp "$image/busybox" "$work/root/bin/"
install -m 755 "$rig/init" "$work/root/"
(cd "$work/root" && find . ! -name '*.a' | cpio --quiet --create --format newc) >"$work/initrd"

timeout --foreground "${TEST_GUEST_SECONDS:-3600}" qemu-system-aarch64 \
    -machine virt -accel tcg,thread=multi -cpu neoverse-n1 -smp "${TEST_GUEST_CPUS:-2}" -m 3072 \
    -nodefaults -display none -nic none -no-reboot -serial stdio \
    -kernel "$image/kernel-$1" -initrd "$work/initrd" \
    -append "console=ttyAMA0 quiet panic=-1 mitigations=off cryptomgr.notests" </dev/null | tee "$work/console"
grep -q "^pages of $1 KiB, .*: 0 failed" "$work/console"
