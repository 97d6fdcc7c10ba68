//! The applications, in long runs.

use tests::Machine;

/// The metrics of a run, by name.
fn metrics<const N: usize>(line: &str, names: [&str; N]) -> [f64; N] {
    let report = Machine::bare().run(&format!("{line} --quick --json")).exits(0).json();
    let all = report["metrics"].as_array().unwrap();
    names.map(|name| all.iter().find(|it| it["name"] == name).unwrap()["value"].as_f64().unwrap())
}

#[test]
fn two_galaxies_keep_their_energy_through_the_collision() {
    let [drift] = metrics("nbody --numbodies=32 --i=1500", ["energy_drift"]);
    assert!(drift > 0.0 && drift < 1e-3, "{drift}");
}

/// On the fake driver, whose launches do nothing, so the check fails.
#[test]
fn long_drawings_and_steps_are_cut_up_for_the_watchdog() {
    for line in [
        "nbody --numbodies=200000",
        "Mandelbrot --width=400 --height=300 --iterations=20000 --fp64",
        "volumeRender --xsize=2048 --ysize=1 --zsize=1 --width=700 --height=700",
        "bilateralFilter --radius=25 --width=1200 --height=1000",
        "boxFilter --radius=1000 --width=1 --height=2000000",
    ] {
        let [whole, cut] = ["0", "1"].map(|has_watchdog| {
            let log = tempfile::NamedTempFile::new().unwrap();
            let card = Machine::with_gpus("7.5x2").env("FAKE_WATCHDOG", has_watchdog);
            let card = card.env("FAKE_LOG", log.path().to_str().unwrap());
            card.run(&format!("{line} --quick")).exits(1);
            let log = std::fs::read_to_string(&log).unwrap();
            // A line is `launch`, the kernel, and the grid's and the block's sides.
            let launches = log.lines().filter_map(|it| it.strip_prefix("launch "));
            let threads = |it: &str| {
                it.split(' ').filter_map(|side| side.parse::<u64>().ok()).product::<u64>()
            };
            launches.map(threads).max().unwrap()
        });
        assert!(cut < whole, "{line}");
    }
}
