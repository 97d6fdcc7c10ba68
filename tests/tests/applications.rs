//! The applications, against textbooks and at awkward sizes.

use tests::{Machine, passes};

/// The metrics of a run, by name.
fn metrics<const N: usize>(line: &str, names: [&str; N]) -> [f64; N] {
    let report = Machine::bare().run(&format!("{line} --quick --json")).exits(0).json();
    let all = report["metrics"].as_array().unwrap();
    names.map(|name| all.iter().find(|it| it["name"] == name).unwrap()["value"].as_f64().unwrap())
}

/// Spot, strike, rate, volatility and time, with the call and the put: the usual worked examples.
const TEXTBOOK: [([f64; 5], [f64; 2]); 3] = [
    ([42.0, 40.0, 0.1, 0.2, 0.5], [4.7594, 0.8086]),
    ([60.0, 65.0, 0.08, 0.3, 0.25], [2.1334, 5.8463]),
    ([100.0, 100.0, 0.05, 0.2, 1.0], [10.4506, 5.5735]),
];

fn flags([spot, strike, rate, volatility, time]: [f64; 5]) -> String {
    format!("--spot={spot} --strike={strike} --rate={rate} --volatility={volatility} --time={time}")
}

#[test]
fn european_prices_are_the_textbooks_and_keep_put_call_parity() {
    // A lattice is off by about the price over its steps.
    for (sample, tolerance) in [("BlackScholes", 2e-4), ("binomialOptions", 2e-3)] {
        for (terms @ [spot, strike, rate, _, time], expected) in TEXTBOOK {
            let [call, put] = metrics(&format!("{sample} {}", flags(terms)), ["call", "put"]);
            assert!(
                (call - expected[0]).abs().max((put - expected[1]).abs()) < tolerance,
                "{sample}: {call} {put}"
            );
            assert!(
                (call - put - (spot - strike * (-rate * time).exp())).abs() < 1e-4,
                "{sample}: {call} {put}"
            );
        }
    }
}

#[test]
fn asian_prices_agree_with_what_is_known() {
    // The SDK's value and tolerance. The sample itself holds every run to put-call parity.
    let [call] = metrics("MC_SingleAsianOptionP --sims=50000", ["call"]);
    assert!((call - 5.162534).abs() < 0.1, "{call}");

    // The average of one day's price is that price, so the option is a European one.
    let terms = flags([100.0, 99.0, 0.5, 0.6, 0.004]);
    let european = metrics(&format!("BlackScholes {terms}"), ["call", "put"]);
    for precision in ["single", "double"] {
        let line = format!("MC_SingleAsianOptionP {terms} --sims=200000 --precision={precision}");
        let [call, put, call_error, put_error] =
            metrics(&line, ["call", "put", "call_error", "put_error"]);
        assert!(
            call_error < 0.01 && (call - european[0]).abs() < 4.0 * call_error,
            "{call} {european:?}"
        );
        assert!((put - european[1]).abs() < 4.0 * put_error, "{put} {european:?}");
    }
}

#[test]
fn two_galaxies_keep_their_energy_through_the_collision() {
    let [drift] = metrics("nbody --numbodies=32 --i=1500", ["energy_drift"]);
    assert!(drift > 0.0 && drift < 1e-3, "{drift}");
}

#[test]
fn each_is_right_at_awkward_sizes_and_at_its_limits() {
    let (wild, still) =
        (flags([1e6, 0.01, -0.2, 3.0, 50.0]), flags([100.0, 100.0, 0.0, 1e-4, 1e-4]));
    let finance = ["BlackScholes --n=1", "binomialOptions --n=3", "MC_SingleAsianOptionP --sims=9"];
    let finance =
        finance.into_iter().flat_map(|line| [&wild, &still].map(|terms| format!("{line} {terms}")));
    let others = [
        "binomialOptions --steps=1",
        "nbody --numbodies=1",
        "nbody -numbodies=130 -fp64 -compare -blockSize=64 -i=2",
        "FDTD3d --dimx=1 --dimy=1 --dimz=1 --radius=1",
        "FDTD3d --dimx=33 --dimy=17 --dimz=66 --radius=10 --timesteps=1",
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
    finance
        .chain(others.map(String::from))
        .for_each(|line| drop(passes(&format!("{line} --quick"))));
    passes("Mandelbrot --quick --xOff=-0.75 --yOff=0.1 --scale=1e-9").prints("pixels in f64");
}

#[test]
fn what_cannot_be_computed_is_refused() {
    for (line, why) in [
        (
            "BlackScholes --volatility=20",
            "'--volatility <VOLATILITY>': expected a number from 0.0001 to 3.0",
        ),
        ("BlackScholes --time=NaN", "'--time <TIME>'"),
        ("binomialOptions --rate=1 --volatility=0.01", "--volatility is too low"),
        ("Mandelbrot --scale=1e-20", "even f64 cannot tell the pixels apart"),
        ("Mandelbrot --width=20000 --height=20000", "it must have 1 to 268435456 pixels"),
        ("FDTD3d --dimx=1e6 --dimy=1e6 --dimz=1e6", "too large"),
    ] {
        Machine::bare().run(line).exits(1).complains(why);
    }
}
