//! The option samples, against textbooks, each other and the extremes of their flags.

use tests::{Machine, passes};

const ASIAN: &str = "MC_SingleAsianOptionP";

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
    let [call] = metrics(&format!("{ASIAN} --sims=50000"), ["call"]);
    assert!((call - 5.162534).abs() < 0.1, "{call}");

    // The average of one day's price is that price, so the option is a European one.
    let terms = flags([100.0, 99.0, 0.5, 0.6, 0.004]);
    let european = metrics(&format!("BlackScholes {terms}"), ["call", "put"]);
    for precision in ["single", "double"] {
        let line = format!("{ASIAN} {terms} --sims=200000 --precision={precision}");
        let [call, put, call_error, put_error] =
            metrics(&line, ["call", "put", "call_error", "put_error"]);
        assert!(
            call_error < 0.01 && (call - european[0]).abs() < 4.0 * call_error,
            "{call} {european:?}"
        );
        assert!((put - european[1]).abs() < 4.0 * put_error, "{put} {european:?}");
    }
}

/// The integral over time of a share without drift tends to 2 / (σ² E) times the spot, for an exponential
/// E (Dufresne, 1990). At σ²T = 90 it has arrived, so the mean of the lesser of the average and the
/// strike is an integral in one dimension. Plain sampling misses most of the call's price.
#[test]
fn asian_prices_are_right_where_rare_paths_carry_the_mean() {
    for strike in [100.0, 1e4] {
        let average = |e: f64| 100.0 * 2.0 / (90.0 * e);
        let logarithms = (-30_000..4000).map(|i| (f64::from(i) / 1000.0).exp());
        let lesser: f64 =
            logarithms.map(|e| average(e).min(strike) * (-e).exp() * e / 1000.0).sum();
        let line = format!("{ASIAN} {} --sims=3000", flags([100.0, strike, 0.0, 3.0, 10.0]));
        let [call, put, error] = metrics(&line, ["call", "put", "call_error"]);
        assert!(error < 1.0 && (call - (100.0 - lesser)).abs() < 4.0 * error, "{call} ± {error}");
        assert!((put - (strike - lesser)).abs() < 4.0 * error, "{put} ± {error}");
    }
    let line = format!("{ASIAN} {} --sims=3000", flags([100.0, 100.0, 0.05, 3.0, 10.0]));
    let [call, error] = metrics(&line, ["call", "call_error"]);
    assert!(error < 0.3 && (call - 72.8).abs() < 4.0 * error, "{call} ± {error}");
}

#[test]
fn prices_keep_their_bounds_at_the_extremes() {
    for terms @ [spot, strike, rate, _, time] in [
        [1e5, 99999.5043, 0.0, 1e-4, 0.0002283105],
        [1e6, 0.01, -0.2, 3.0, 50.0],
        [1e-4, 1e9, 1.0, 3.0, 50.0],
        [100.0, 1e9, 0.0, 3.0, 4.0],
        [100.0, 100.0, 0.0, 1e-4, 1e-4],
        [100.0, 100.0, 0.0, 1e-4, 50.0],
    ] {
        // An average may be worth more than the share, if it falls.
        let discount = f64::exp(-rate * time);
        let growth = discount.max(1.0);
        for sample in ["BlackScholes --n=1", "binomialOptions --n=3", &format!("{ASIAN} --sims=9")]
        {
            let line = format!("{sample} {} --sanitize", flags(terms));
            let [call, put] = metrics(&line, ["call", "put"]);
            assert!(call.is_sign_positive() && call <= 1.0001 * spot * growth, "{line}: {call}");
            assert!(put.is_sign_positive() && put <= 1.0001 * strike * discount, "{line}: {put}");
        }
    }
}

#[test]
fn an_asian_option_keeps_parity_where_the_rate_outweighs_the_volatility() {
    passes(&format!("{ASIAN} {} --quick", flags([100.0, 50.0, 0.5, 1e-4, 1.0])));
}

#[test]
fn a_rate_and_a_volatility_may_be_percentages() {
    passes("BlackScholes --quick --rate=5% --volatility=20%").prints("Call: 10.4505");
    passes("binomialOptions --quick --rate=-0.7% --volatility=7.1%")
        .prints("rate -0.007, volatility 0.071,");
    passes("BlackScholes --quick --rate=1 --volatility=3").prints("rate 1, volatility 3,");
}

#[test]
fn what_cannot_be_priced_is_refused_with_the_remedy() {
    for (line, why) in [
        ("BlackScholes --rate=5", "for 5 percent, write 5% or 0.05"),
        ("BlackScholes --volatility=20", "from 0.0001 to 3.0; for 20 percent, write 20% or 0.2"),
        ("MC_SingleAsianOptionP --rate=101%", "expected a number from -0.2 to 1.0"),
        ("BlackScholes --time=NaN", "'--time <TIME>'"),
        ("binomialOptions --volatility=3 --time=10 --steps=1", "raise --steps to at least 2"),
        ("binomialOptions --rate=0.5 --volatility=0.1 --steps=9", "raise --steps to at least 26"),
        ("binomialOptions --rate=1 --volatility=0.01", "--volatility is too low"),
    ] {
        Machine::bare().run(line).exits(1).complains(why);
    }
    passes("binomialOptions --quick --volatility=3 --time=10 --steps=2");
    passes("binomialOptions --quick --steps=1");
}

/// On this lattice the nodes differ by so few ulps that each step rounds them the same way.
#[test]
fn rounding_that_adds_up_does_not_fail_a_lattice() {
    let terms = flags([
        11.93381685693055,
        14.873511971130508,
        1.0,
        0.03509780443642814,
        0.2257082145464963,
    ]);
    passes(&format!("binomialOptions --quick --n=4 --seed=870 {terms}"));
}
