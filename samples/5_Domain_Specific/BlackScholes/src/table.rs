//! Contracts as a table, with a row for each.

use arrays::{Output, Spelling, Table};
use finance::{Contract, Terms};
use sdk::{Error, Gpu, Result};
use std::path::Path;

const COLUMNS: [&[&str]; 5] = [
    &["spot", "spotprice", "s", "s0", "stock", "stockprice", "underlying", "underlyingprice"],
    &["strike", "strikeprice", "k"],
    &["rate", "r", "rf", "riskfree", "riskfreerate", "interest", "interestrate"],
    &["volatility", "vol", "sigma", "iv", "impliedvol", "impliedvolatility"],
    &["time", "t", "years", "maturity", "timetomaturity", "timetoexpiry"],
];

pub fn terms(Contract { spot, strike, rate, volatility, time }: Contract) -> [f64; 5] {
    [spot, strike, rate, volatility, time]
}

/// A contract with a term that is missing or infinite has NaN for its prices.
pub fn has_price(contract: Contract) -> bool {
    terms(contract).iter().all(|term| term.is_finite())
}

/// A rate and a volatility that the table lacks must come from the `flags`.
pub fn read(gpu: &Gpu, path: &Path, spelling: Spelling, flags: Terms) -> Result<Vec<Contract>> {
    let admit = |n: usize| gpu.require_memory("--input", 20 * n as u128, 120 * n as u128);
    let table = Table::read("--input", path, spelling, &COLUMNS, &["rate", "volatility"], admit)?;
    let given =
        terms(flags.over(Contract { rate: f64::NAN, volatility: f64::NAN, ..Contract::EXAMPLE }));
    for (column, name) in [(2, "rate"), (3, "volatility")] {
        match (table.get(0, column).is_some(), given[column].is_finite()) {
            (true, true) => {
                return Err(Error::new(format!("--{name}: the --input has a {name} of its own")));
            }
            (false, false) => {
                return Err(Error::new(format!(
                    "--input has no column named {name}: give one with --{name}"
                )));
            }
            _ => {}
        }
    }
    let contract = |row: usize| {
        let all @ [spot, strike, rate, volatility, time] =
            std::array::from_fn(|column| table.get(row, column).unwrap_or(given[column]));
        for ((value, range), names) in all.into_iter().zip(Contract::RANGES).zip(COLUMNS) {
            if !range.contains(&value) && value.is_finite() {
                let (name, (least, most)) = (names[0], range.into_inner());
                let hint = if most < 5.0 && value > most { "; write 5% as 5% or 0.05" } else { "" };
                return Err(table.error(
                    row,
                    format!("the {name} is {value}, and must be from {least} to {most}{hint}"),
                ));
            }
        }
        Ok(Contract { spot, strike, rate, volatility, time })
    };
    (0..table.rows()).map(contract).collect()
}

/// The spots, strikes and times of contracts that have the same prices at a rate of 0 and a volatility
/// of 1, since the kernel takes one of each. The formula depends only on the discounted strike and the variance.
pub fn rescaled(contracts: &[Contract]) -> [Vec<f32>; 3] {
    let terms: [fn(&Contract) -> f64; 3] =
        [|it| it.spot, |it| it.strike * it.discount(), |it| it.volatility.powi(2) * it.time];
    terms.map(|term| {
        let term = |it: &Contract| if has_price(*it) { term(it) as f32 } else { f32::NAN };
        let mut all: Vec<f32> = contracts.iter().map(term).collect();
        all.resize(contracts.len().next_multiple_of(4), 1.0);
        all
    })
}

pub fn write(
    output: &Output,
    contract_at: impl Fn(usize) -> Contract,
    [calls, puts]: [&[f32]; 2],
) -> Result {
    if !output.is_wanted() {
        return Ok(());
    }
    let names = [&COLUMNS.map(|names| names[0])[..], &["call", "put"]].concat();
    let row = |at: usize| {
        terms(contract_at(at)).map(|it| it as f32).into_iter().chain([calls[at], puts[at]])
    };
    output.write_table(&names, &Vec::from_iter((0..calls.len()).flat_map(row)))
}
