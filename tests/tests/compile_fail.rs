//! Programs that the safe Rust API must reject, each with the compiler's exact error.
//!
//! After a change of wording or of compiler, run this with `TRYBUILD=overwrite` and review the difference.

#[test]
fn unsound_programs_do_not_compile() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("compile-fail/*.rs");
    // With a passing case trybuild builds instead of checking, and only a build evaluates generic `const` blocks.
    cases.pass("../examples/src/bin/hello.rs");
}
