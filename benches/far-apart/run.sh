#!/usr/bin/env bash
# Makes two nodes out of network namespaces, joins them by links with a chosen delay and rate, and runs a launcher on
# the first. The nodes and all their processes vanish when the launcher ends. It needs root, iproute2 and util-linux.
#
#   run.sh LINKS DELAY_US RATE LAUNCHER [ARGUMENT...]
#   run.sh 2 5000 800mbit oshrun -np 2 on-own-node ./program
#
# DELAY_US is the time one way. RATE is each link's, as tc writes it, or "none". The links are link1, link2 and so on,
# and node N has the address 10.0.L.(N + 1) on link L. `on-own-node` and `remote-shell` put PEs on the nodes.
set -euo pipefail

fail() {
    echo "$1" >&2
    exit 2
}

if [ -z "${FAR_APART_INSIDE:-}" ]; then
    [ $# -ge 4 ] || fail "usage: $0 LINKS DELAY_US RATE LAUNCHER [ARGUMENT...]"
    [ "$EUID" = 0 ] || fail "only root can make network namespaces; run this as root"
    for program in ip tc unshare; do
        command -v $program >/dev/null || fail "$program is missing; install iproute2 and util-linux"
    done
    FAR_APART_INSIDE=1 exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi

links=$1 delay_us=$2 rate=$3
shift 3
here=$(cd "$(dirname "$0")" && pwd)

# This file system is private to the job, so nothing on it is left behind.
mkdir -p /run/netns
mount -t tmpfs none /run/netns
TMPDIR=$(mktemp -d -p /run/netns)
export TMPDIR PATH=$here:$PATH
echo node0 >/proc/sys/kernel/hostname

for node in 0 1; do
    ip netns add node$node
    ip -n node$node link set lo up
    # TCP keeps its window open, so that round trips are the library's and not those of slow start.
    ip netns exec node$node sh -ec 'cd /proc/sys/net/ipv4
        echo 0 >tcp_slow_start_after_idle
        echo reno >tcp_congestion_control
        echo 4096 16777216 33554432 | tee tcp_rmem >tcp_wmem'
done

[ "$delay_us" = 0 ] || cc -O2 -Wall -Wextra -Werror -o "$TMPDIR/delay-line" "$here/delay-line.c"
for link in $(seq "$links"); do
    if [ "$delay_us" = 0 ]; then
        ip link add name "end$link-0" type veth peer name "end$link-1"
    else
        "$TMPDIR/delay-line" "end$link-0" "end$link-1" "$delay_us"
    fi
    for node in 0 1; do
        ip link set "end$link-$node" netns node$node name "link$link"
        ip -n node$node address add "10.0.$link.$((node + 1))/24" dev "link$link"
        ip -n node$node link set "link$link" mtu 65000 up
        [ "$rate" = none ] || tc -n node$node qdisc add dev "link$link" root tbf rate "$rate" burst 256kb limit 32mb
    done
done

# The shell stays as the first process of its PID namespace, where it reaps orphans and its exit ends them all.
ip netns exec node0 "$@" || exit
