#!/usr/bin/env bash
# Runs every test of a `cargo test` command, with the files of tests/tests that mostly wait beside those that mostly
# compile. Usage: run-tests.sh cargo test [OPTION...]
#
# The others run alone afterwards: their PEs yield to each other, which a busy compiler would make very slow.
set -u
waiting=(launchers oshrun compare departure diagnostics rust_api)
compiling=(downstream compile_fail fortran install release sanitizers)

# Cargo cannot leave a test file out, so the pass over the rest has this script as its runner.
if [ "$1" = --unless-run ]; then
    shift
    program=${1##*/}
    if [[ ${CARGO_PKG_NAME:-} = tally-tests && " ${waiting[*]} ${compiling[*]} " = *" ${program%-*} "* ]]; then
        echo "(run above)"
        exit
    fi
    exec "$@"
fi

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
# The output of the compiling tests is held back. Unlike a background job, a pipeline ends on Ctrl-C.
"$@" "${compiling[@]/#/--test=}" >"$log" 2>&1 | "$@" "${waiting[@]/#/--test=}"
[ "${PIPESTATUS[*]}" = "0 0" ] || status=1
cat "$log"
"$@" --tests --config "target.'cfg(all())'.runner = ['''$(realpath "$0")''', '--unless-run']" || status=1
# Under a runner, rustdoc would run all examples in one process, and each needs a job of its own.
"$@" --doc || status=1
exit $status
