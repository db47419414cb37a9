#!/bin/sh
# Runs the benchmarks and the tests of a device bundle on this machine's GPU, which all PEs share if there is only one.
#
#   run               the benchmarks, then every test
#   run benchmarks    only the benchmarks
#   run FILTER...     only the tests whose names contain a filter; other arguments of a Rust test binary work too
set -eu
bundle=$(cd "$(dirname "$0")" && pwd)
export PATH="$bundle/stage/bin:$PATH" LD_LIBRARY_PATH="$bundle/stage/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export TEST_DEVICE=real TEST_PREBUILT=1 TALLY_ACCELERATOR=cuda
# Inside a Slurm allocation, oshrun would hand the jobs to srun.
unset SLURM_JOB_ID

job() { timeout 300 oshrun -np 2 "$@"; }

if ! cause=$(job tally-osu oshm_put -d cuda D D -m 1 -i 1 -x 0 --validate 2>&1); then
    printf 'There is no usable GPU here:\n%s\n' "$cause" >&2
    exit 1
fi
ldd "$bundle/speed" | sed -n 's/.*libcuda.so.1 => \(.*\) (.*/The driver is \1/p'

status=0
if [ $# = 0 ] || [ "$*" = benchmarks ]; then
    job "$bundle/speed" || status=1
    TALLY_FABRIC=tcp job --virtual-nodes 2 "$bundle/speed" || status=1
    job tally-osu put_latency,get_latency,put_bw -d cuda D D -m 8:1M -W 8 --validate || status=1
fi
if [ "$*" != benchmarks ]; then
    # The GPU runs one process's work at a time, so more jobs at once would only come nearer their time limits.
    export RUST_TEST_THREADS="${RUST_TEST_THREADS:-2}"
    # The bundle lacks the stand-ins for the networks, and NVIDIA's toolkit.
    "$bundle/deps/device" --skip adapters:: "$@" || status=1
    "$bundle/deps/kernels" --skip toolkit:: "$@" || status=1
fi
exit $status
