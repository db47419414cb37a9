#!/bin/bash
# Usage: guest.sh COMMAND [ARGUMENT...]
#
# Runs the command in an emulated machine with one Soft-RoCE device, rxe0, at 10.77.0.1. The guest has
# no network card. It sees this machine's files read-only; what it writes is lost when it ends.
# The output and the status are the command's; 124 means out of time, and 125 that the guest failed.
#
#   TEST_GUEST_SECONDS   time limit (300)
#   TEST_GUEST_CPUS      processors (2); on a busy machine one is much faster
#   TEST_GUEST_CONSOLE   file that keeps the kernel's messages
# PATH, HOME, LD_LIBRARY_PATH, FI_*, SHMEM_* and TALLY_* are passed on.
set -euo pipefail
trap 'exit 125' ERR
[ $# -gt 0 ] || { echo "usage: $0 COMMAND [ARGUMENT...]" >&2; exit 125; }

image=$("$(dirname "$0")/image.sh")
job=$(mktemp -d)
trap 'rm -rf "$job"' EXIT
console=${TEST_GUEST_CONSOLE:-$job/console}

{
    for name in PATH HOME LD_LIBRARY_PATH "${!FI_@}" "${!SHMEM_@}" "${!TALLY_@}"; do
        [ -z "${!name+set}" ] || printf 'export %s=%q\n' "$name" "${!name}"
    done
    printf 'cd %q || exit 125\nexec' "$PWD"
    printf ' %q' "$@"
} >"$job/command"

# Three serial ports carry the two streams and the status out of the guest.
ports=()
for port in stdout stderr status; do
    ports+=(-chardev "file,id=$port,path=${job//,/,,}/$port" -device "virtserialport,chardev=$port,name=$port")
done
mkfifo "$job/stdout" "$job/stderr"
cat "$job/stdout" &
cat "$job/stderr" >&2 &
# Held open, so that the readers end even if QEMU never starts.
exec 7>"$job/stdout" 8>"$job/stderr"

# With ERMS the kernel copies by `rep movsb`, which QEMU runs byte by byte, so Soft-RoCE would tear words.
qemu_status=0
timeout --foreground "${TEST_GUEST_SECONDS:-300}" qemu-system-x86_64 \
    -accel tcg,thread=multi -cpu max,-erms,-fsrm -smp "${TEST_GUEST_CPUS:-2}" -m 3072 \
    -nodefaults -display none -nic none -no-reboot \
    -kernel "$image/vmlinuz" -initrd "$image/initrd" -serial "file:$console" \
    -append "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check" \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -virtfs "local,path=${job//,/,,},mount_tag=job,security_model=none,readonly=on" \
    -device virtio-serial-pci "${ports[@]}" </dev/null || qemu_status=$?
exec 7>&- 8>&-
wait

[ ! -s "$job/status" ] || exit "$(cat "$job/status")"
echo "guest.sh: the guest gave no status (QEMU's was $qemu_status); its console ends with:" >&2
tail -20 "$console" >&2 || true
exit $((qemu_status == 124 ? 124 : 125))
