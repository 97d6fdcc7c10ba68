//! Which sizes are copied.

use sdk::{Error, Gpu};
use std::iter;

const MAX_SIZES: usize = 10_000;

/// The shmoo's step grows with the size: `(up to, step)`, in bytes.
const SHMOO: [(usize, usize); 7] = [
    (20_000, 1000),
    (50_000, 2000),
    (100_000, 10_000),
    (1_000_000, 100_000),
    (16_000_000, 1_000_000),
    (32_000_000, 2_000_000),
    (68_000_000, 4_000_000),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// One size: 32 MB
    #[default]
    Quick,
    /// From --start to --end
    Range,
    /// 81 sizes from 1 kB to 68 MB
    Shmoo,
}

#[derive(clap::Args)]
pub struct Sizes {
    /// Which sizes to copy
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,
    /// The first size of the range
    #[arg(long, value_name = "BYTES", value_parser = sdk::count(1..=usize::MAX))]
    start: Option<usize>,
    /// The size that the range does not go past
    #[arg(long, value_name = "BYTES", value_parser = sdk::count(1..=usize::MAX))]
    end: Option<usize>,
    /// The step of the range
    #[arg(long, value_name = "BYTES", value_parser = sdk::count(1..=usize::MAX))]
    increment: Option<usize>,
}

impl Sizes {
    /// At least one size, in rising order.
    pub fn list(&self, quick_size: usize) -> sdk::Result<Vec<usize>> {
        match (self.mode, self.start, self.end, self.increment) {
            (Mode::Quick, None, None, None) => Ok(vec![quick_size]),
            (Mode::Shmoo, None, None, None) => {
                let next = |&size: &usize| {
                    SHMOO.iter().find(|(limit, _)| size < *limit).map(|(_, step)| size + step)
                };
                Ok(iter::successors(Some(1000), next).collect())
            }
            (Mode::Range, Some(start), Some(end), Some(step)) => match end.checked_sub(start) {
                None => Err(Error::new(format!("--start={start} is past --end={end}"))),
                Some(span) if span / step >= MAX_SIZES => Err(Error::new(format!(
                    "--increment={step} gives {} sizes; the limit is {MAX_SIZES}",
                    span / step + 1
                ))),
                Some(_) => Ok((start..=end).step_by(step).collect()),
            },
            (Mode::Range, ..) => {
                Err(Error::new("--mode=range needs --start, --end and --increment"))
            }
            _ => Err(Error::new("--start, --end and --increment need --mode=range")),
        }
    }

    /// Shrinks the quick mode's size to the free memory, or refuses a list that does not fit.
    pub fn fit(&self, gpu: &Gpu, lanes: usize, list: &mut [usize]) -> sdk::Result {
        let flag = if self.mode == Mode::Range { "--end" } else { "--mode" };
        let largest = &mut list[list.len() - 1];
        let given = (self.mode != Mode::Quick).then_some(*largest);
        // The host has the pattern, a buffer for each of the `lanes` that run at once, and a copy of the result to compare.
        *largest =
            gpu.fit(flag, given, || *largest, |bytes| (2 * bytes, (2 + lanes as u128) * bytes))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shmoo_has_the_sdks_sizes() {
        let sizes =
            Sizes { mode: Mode::Shmoo, start: None, end: None, increment: None }.list(0).unwrap();
        assert_eq!((sizes.len(), sizes[0], sizes[20], sizes[80]), (81, 1000, 22_000, 68_000_000));
    }
}
