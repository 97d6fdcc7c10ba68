//! The applications, at awkward sizes and at their limits.

use tests::{Machine, passes};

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

#[test]
fn each_is_right_at_awkward_sizes_and_at_its_limits() {
    let lines = [
        "nbody --numbodies=1",
        "nbody -numbodies=130 -fp64 -compare -blockSize=64 -i=2",
        "FDTD3d --dimx=1 --dimy=1 --dimz=1 --radius=1",
        "FDTD3d --dimx=33 --dimy=17 --dimz=66 --radius=10 --timesteps=1",
        "FDTD3d --dimx=9 --dimy=9 --dimz=9 --radius=10 --timesteps=300",
        "FDTD3d --dimx=33 --dimy=17 --dimz=3 --radius=7 --block-size=32",
        "conjugateGradientMultiBlockCG --n=1",
        "Mandelbrot --mode=1 --width=1 --height=9",
        "volumeRender --xsize=1 --ysize=9 --zsize=3 --width=7 --height=2 --angle=0",
        "SobelFilter --scale=1e-45",
        "SobelFilter --mode=1 --scale=0 --width=1 --height=3",
        "boxFilter --radius=70 --passes=2 --width=150 --height=2",
        "bilateralFilter --radius=25 --width=9 --height=4 --passes=2",
        "convolutionSeparable --width=484 --height=33",
        "convolutionSeparable --width=241 --height=1",
        "mergeSort --n=1",
        "mergeSort --n=3584",
        "sortingNetworks --n=1",
        "sortingNetworks --n=4097",
        "sortingNetworks --n=16385 --network=odd-even",
        "fastWalshTransform --log2n=10",
        "fastWalshTransform --log2n=16",
    ];
    lines.into_iter().for_each(|line| drop(passes(&format!("{line} --quick"))));
    passes("Mandelbrot --quick --xOff=-0.75 --yOff=0.1 --scale=1e-9").prints("pixels in f64");
}

#[test]
fn what_cannot_be_computed_is_refused() {
    for (line, why) in [
        ("Mandelbrot --scale=1e-20", "even f64 cannot tell the pixels apart"),
        ("Mandelbrot --width=20000 --height=20000", "it must have 1 to 268435456 pixels"),
        ("FDTD3d --dimx=1e6 --dimy=1e6 --dimz=1e6", "too large"),
    ] {
        Machine::bare().run(line).exits(1).complains(why);
    }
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
