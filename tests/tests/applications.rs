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
