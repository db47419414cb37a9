//! Answers to bad input.

use super::*;

/// Each misuse, the routine that the message must name, and words of its cause.
type Misuse = (&'static str, &'static str, &'static str);

const OUTSIDE_A_JOB: [Misuse; 10] = [
    ("put before init", "shmem_long_p", "init"),
    ("quiet before init", "shmem_quiet", "init"),
    ("my_pe before init", "shmem_my_pe", "init"),
    ("malloc before init", "shmem_malloc", "init"),
    ("barrier before init", "shmem_barrier_all", "init"),
    ("wait before init", "shmem_long_wait_until", "init"),
    ("put after finalize", "shmem_long_p", "init"),
    ("signal counter after finalize", "shmemx_cntr_read", "shmem_finalize has freed"),
    ("signal counter of old job", "shmemx_cntr_wait", "shmem_finalize has freed"),
    ("thread level", "shmem_init_thread", "9 is not a thread level"),
];

const BAD_TARGETS: [Misuse; 17] = [
    ("PE too high", "shmem_long_p", "PE 2"),
    ("PE negative", "shmem_getmem", "PE -1"),
    ("PE of atomic", "shmem_long_atomic_fetch_add", "PE 1073741824"),
    ("PE outside team", "shmem_ctx_long_p", "PE 1"),
    ("PE of quiet", "shmem_pe_quiet", "PE 2"),
    ("PE of long double", "shmem_longdouble_p", "PE 2"),
    ("stack dest", "shmem_long_put", "symmetric"),
    ("malloc source", "shmem_long_g", "symmetric"),
    ("null dest", "shmem_long_atomic_inc", "symmetric"),
    ("stack signal", "shmem_putmem_signal", "symmetric"),
    ("constant dest", "shmem_long_p", "is a constant"),
    ("constant atomic", "shmem_long_atomic_fetch_add", "is a constant"),
    ("word below heap", "shmem_long_p", "symmetric"),
    ("beyond heap", "shmem_putmem", "past the end"),
    ("beyond globals", "shmem_getmem_nbi", "past the end"),
    ("negative length", "shmem_putmem", "past the end"),
    ("stride beyond heap", "shmem_long_iput", "past the end"),
];

const BAD_ARGUMENTS: [Misuse; 18] = [
    ("root", "shmem_long_broadcast", "root"),
    ("stack lock", "shmem_set_lock", "symmetric"),
    ("stack reduction", "shmem_long_sum_reduce", "symmetric"),
    ("negative count", "shmem_long_put", "negative"),
    ("signal operator", "shmem_putmem_signal", "sig_op is 7"),
    ("comparison", "shmem_long_wait_until", "cmp is 99"),
    ("null context", "shmem_ctx_long_p", "SHMEM_CTX_INVALID"),
    ("null team", "shmem_team_sync", "SHMEM_TEAM_INVALID"),
    ("null counter", "shmemx_cntr_read", "SHMEMX_CNTR_INVALID"),
    ("add to signal counter", "shmemx_cntr_add", "reads a signal word"),
    ("bind signal counter", "shmemx_ctx_bind_cntr", "reads a signal word"),
    ("collective on signal counter", "shmemx_team_sync_nb", "reads a signal word"),
    ("null result", "shmem_ctx_create", "`ctx` is NULL"),
    ("destroy world", "shmem_team_destroy", "cannot be destroyed"),
    ("destroy default", "shmem_ctx_destroy", "context"),
    ("free of stack", "shmem_free", "block"),
    ("active set", "shmem_barrier", "active set"),
    ("negative nreduce", "shmem_long_sum_to_all", "nreduce is -1"),
];

const CAUGHT_BY_CHECKING: [Misuse; 6] = [
    ("stale team", "shmem_team_n_pes", "destroyed"),
    ("stale context", "shmem_ctx_long_p", "destroyed"),
    ("stale counter", "shmemx_cntr_destroy", "destroyed"),
    ("trigger beyond block", "shmemx_putmem_triggered", "past the end of its block"),
    ("misaligned type", "shmem_int16_put", "aligned"),
    ("misaligned size", "shmem_ctx_get64_nbi", "aligned"),
];

fn misuser() -> Job {
    // Optimised, so that the mistakes pass through the header's inline checks as well.
    Job::new(compile_c("c_api/misuse.c", &["-O2"]))
}

fn each_ends_the_job(job: Job, misuses: &[Misuse], speaker: &str) {
    for (misuse, routine, cause) in misuses {
        let outcome = job.clone().arg(misuse).run();
        let opening = format!("{speaker}{routine}: ");
        let said =
            outcome.assert_failure_with(&opening).stderr.lines().find_map(|line| line.split_once(&opening));
        assert!(said.is_some_and(|(_, message)| message.contains(cause)), "no {cause:?} in {outcome}");
    }
}

#[test]
fn a_call_outside_init_and_finalize_names_its_routine() {
    each_ends_the_job(misuser(), &OUTSIDE_A_JOB, "");
}

#[test]
fn a_bad_argument_names_the_pe_the_routine_and_the_cause() {
    each_ends_the_job(misuser(), &BAD_TARGETS, "PE 0: ");
    each_ends_the_job(misuser(), &BAD_ARGUMENTS, "PE 0: ");
}

#[test]
fn a_bad_target_on_another_node_is_caught_at_the_caller() {
    each_ends_the_job(misuser().nodes(2), &BAD_TARGETS, "PE 0: ");
}

#[test]
fn checking_mode_catches_stale_handles_and_misaligned_elements() {
    each_ends_the_job(misuser().env("TALLY_CHECK", "1"), &CAUGHT_BY_CHECKING, "PE 0: ");
}
