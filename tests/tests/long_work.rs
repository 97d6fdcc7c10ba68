//! The samples whose work can take seconds cut it up on a card with the display watchdog.

use std::fs;
use tempfile::NamedTempFile;
use tests::Machine;

/// How many launches a run makes on a small desktop card. They do nothing, so its check fails.
fn launches(line: &str, has_watchdog: bool) -> usize {
    let log = NamedTempFile::new().unwrap();
    let card = Machine::with_gpus("7.5x14").env("FAKE_LOG", log.path().to_str().unwrap());
    let card = if has_watchdog { card.env("FAKE_WATCHDOG", "1") } else { card };
    card.run(&format!("{line} --quick")).exits(1).complains("wrong value");
    fs::read_to_string(&log).unwrap().lines().filter(|line| line.starts_with("launch")).count()
}

#[test]
fn long_work_is_cut_up_and_a_default_is_not() {
    for (sample, usual, long) in [
        ("binomialOptions", "--n=1024", "--n=30000"),
        ("MC_SingleAsianOptionP --precision=double", "--sims=1e5", "--sims=1e5 --time=10"),
        ("MC_EstimatePi --precision=double", "--sims=1e5", "--sims=1e9"),
        ("histogram --bins=64 --kernel=global", "--n=1e6", "--n=7e7"),
    ] {
        let [usual, long] = [usual, long].map(|flags| format!("{sample} {flags}"));
        let whole = launches(&long, false);
        assert!(launches(&long, true) > whole, "{long}");
        assert!(launches(&usual, true) <= whole, "{usual}");
    }
}
