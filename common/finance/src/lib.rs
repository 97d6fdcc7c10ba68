//! What the samples that price options share: the contract, its flags, and Black and Scholes's formula.

use std::{f64::consts::SQRT_2, fmt, ops::RangeInclusive};

const PRICES: RangeInclusive<f64> = 1e-4..=1e9;
const RATES: RangeInclusive<f64> = -0.2..=1.0;
const VOLATILITIES: RangeInclusive<f64> = 1e-4..=3.0;
const TIMES: RangeInclusive<f64> = 1e-4..=50.0;

/// The right to buy (a call) or to sell (a put) a share that pays no dividend, at a fixed price and time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contract {
    /// The share's price now.
    pub spot: f64,
    /// The fixed price.
    pub strike: f64,
    /// The riskless interest a year, compounded continuously.
    pub rate: f64,
    /// The standard deviation of a year's change in the logarithm of the share's price.
    pub volatility: f64,
    /// In years.
    pub time: f64,
}

/// The flags that change a sample's contract.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Terms {
    /// The share's price now
    #[arg(long, value_parser = sdk::real(PRICES))]
    spot: Option<f64>,
    /// The price at which the option buys or sells it
    #[arg(long, value_parser = sdk::real(PRICES))]
    strike: Option<f64>,
    /// The riskless interest a year: 0.05, or 5%
    #[arg(long, value_parser = fraction(RATES))]
    rate: Option<f64>,
    /// The volatility a year: 0.2, or 20%
    #[arg(long, value_parser = fraction(VOLATILITIES))]
    volatility: Option<f64>,
    /// The years until the option expires
    #[arg(long, value_parser = sdk::real(TIMES))]
    time: Option<f64>,
}

/// A clap `value_parser` for a number in `range`, which may be written as a percentage.
fn fraction(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    let in_range = sdk::real(range);
    move |text| {
        // Moving the point is exact, where 7.1 / 100 is not the number nearest to 0.071.
        let as_percent = |digits: &str| {
            in_range(
                &sdk::real(f64::MIN..=f64::MAX)(digits)
                    .map_or(digits.into(), |it| format!("{it}e-2")),
            )
        };
        match text.strip_suffix('%') {
            Some(digits) => as_percent(digits.trim_end()),
            None => in_range(text).map_err(|why| match as_percent(text) {
                Ok(meant) => format!("{why}; for {text} percent, write {text}% or {meant}"),
                Err(_) => why,
            }),
        }
    }
}

impl Terms {
    /// The `default`, with whatever the flags change.
    pub fn over(self, default: Contract) -> Contract {
        Contract {
            spot: self.spot.unwrap_or(default.spot),
            strike: self.strike.unwrap_or(default.strike),
            rate: self.rate.unwrap_or(default.rate),
            volatility: self.volatility.unwrap_or(default.volatility),
            time: self.time.unwrap_or(default.time),
        }
    }
}

impl Contract {
    /// What the flags allow for each field, in their order.
    pub const RANGES: [RangeInclusive<f64>; 5] = [PRICES, PRICES, RATES, VOLATILITIES, TIMES];

    /// A year's option at the money.
    pub const EXAMPLE: Self =
        Self { spot: 100.0, strike: 100.0, rate: 0.05, volatility: 0.2, time: 1.0 };

    /// What 1 at the time of expiry is worth now.
    pub fn discount(&self) -> f64 {
        (-self.rate * self.time).exp()
    }

    /// The most that a call and a put can be worth together. Errors are in proportion to it.
    pub fn scale(&self) -> f64 {
        self.spot + self.strike * self.discount()
    }

    /// The most that a European call and a put can each be worth.
    pub fn upper_bounds(&self) -> [f64; 2] {
        [self.spot, self.strike * self.discount()]
    }

    /// The prices of the European call and put.
    pub fn black_scholes(&self) -> [f64; 2] {
        let normal = |d: f64| libm::erfc(-d / SQRT_2) / 2.0;
        let (strike, spread) = (self.strike * self.discount(), self.volatility * self.time.sqrt());
        let d1 = (self.spot / strike).ln() / spread + spread / 2.0;
        let d2 = d1 - spread;
        [
            self.spot * normal(d1) - strike * normal(d2),
            strike * normal(-d2) - self.spot * normal(-d1),
        ]
        .map(|price| price.max(0.0)) // the two terms of a worthless option can round either way
    }

    /// Prints it with its prices, and adds those to the JSON report as `call` and `put`.
    pub fn report(&self, [call, put]: [f64; 2], sample: &mut sdk::Sample) {
        println!("{self}\nCall: {call:.6}\nPut:  {put:.6}");
        sample.metric("call", call, "price");
        sample.metric("put", put, "price");
    }
}

impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { spot, strike, rate, volatility, time } = self;
        write!(
            f,
            "Spot {spot}, strike {strike}, rate {rate}, volatility {volatility}, time {}",
            *time as f32
        )
    }
}
