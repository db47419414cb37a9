//! Programs that the safe Rust API must reject, each with the compiler's exact error.
//!
//! After a change of wording or of compiler, run this with `TRYBUILD=overwrite` and review the difference.

#[test]
fn unsound_programs_do_not_compile() {
    // This only checks them. An error in a generic `const` block needs a build, and so belongs in a doctest.
    trybuild::TestCases::new().compile_fail("compile-fail/*.rs");
}
