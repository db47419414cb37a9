//! Programs that the safe Rust API must reject, each with the compiler's exact error.
//!
//! After a change of wording or of compiler, run this with `TRYBUILD=overwrite` and review the difference.

#[test]
fn unsound_programs_do_not_compile() {
    trybuild::TestCases::new().compile_fail("compile-fail/*.rs");
}

#[test]
#[ignore = "it builds the runtime again, so `make test-slow` runs it"]
fn programs_that_fail_in_a_const_block_do_not_build() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("compile-fail/built/*.rs");
    // With a passing case trybuild builds instead of checking, and only a build evaluates generic `const` blocks.
    cases.pass("../examples/src/bin/hello.rs");
}
