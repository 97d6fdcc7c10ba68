//! The differential test's fixed set. Both runs use one folder, so they take turns.

use tests::{Ended, xtask};

#[test]
fn generated_functions_agree_and_a_miscompile_would_be_found() {
    let fuzz = |flags: &[&str]| Ended::of(xtask().arg("fuzz").args(flags));
    fuzz(&[]).exits(0).prints("250 functions agree with the host");

    let found = fuzz(&["--unguarded", "--cases=10"]).exits(1);
    found.prints("//! Cut down from `cargo xtask fuzz --first ").prints("pub fn case_0(");
}
