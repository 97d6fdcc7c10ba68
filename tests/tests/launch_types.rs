//! Mistakes in a launch or in a kernel's signature must not compile.

#[test]
fn mistakes_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/launch_types/*.rs");
}
