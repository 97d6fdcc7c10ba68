//! What the conjugate gradient samples share: a sparse system A x = b, its flags, and the check of its solution.

mod examples;
mod file;
mod solve;

pub use examples::Example;
pub use solve::Solution;

use arrays::{Output, Sparse, Spelling};
use sdk::{Gpu, Result, Sample};
use std::path::PathBuf;

/// The flags that such a sample flattens into its own.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// The number of unknowns of a random system
    #[arg(long, value_parser = sdk::count(1..=1usize << 30))]
    n: Option<usize>,
    /// A symmetric, positive definite A, as a Matrix Market, .npy, CSV or text file of up to 4294967295 entries
    #[arg(long, value_name = "FILE", conflicts_with = "n")]
    input: Option<PathBuf>,
    /// Its b, likewise [default: ones]
    #[arg(long, value_name = "FILE", requires = "input")]
    rhs: Option<PathBuf>,
    /// The most that the residual may be, as a share of b: from 1e-7 to 0.5
    #[arg(long, default_value_t = 1e-5, value_parser = sdk::real(1e-7..=0.5))]
    tolerance: f64,
    /// The most iterations of one solve. Refining the solution of your own system may take up to eight more solves
    #[arg(long, default_value_t = 1000, value_parser = sdk::count(1..=1_000_000_000u32))]
    pub iterations: u32,
    #[command(flatten)]
    spelling: Spelling,
    #[command(flatten)]
    output: Output,
}

/// What a solver takes.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// Bytes of each device's memory, for each of the matrix's entries.
    pub entry_bytes: u128,
    /// The same for each of its rows.
    pub row_bytes: u128,
    /// The most entries that it can index.
    pub max_entries: usize,
}

impl Needs {
    /// The matrix and five vectors, with 32-bit indices.
    pub const PLAIN: Self = Self { entry_bytes: 8, row_bytes: 24, max_entries: u32::MAX as usize };
    /// The same with cuSPARSE, which has a workspace, and whose indices are signed.
    pub const CUSPARSE: Self =
        Self { entry_bytes: 9, max_entries: i32::MAX as usize, ..Self::PLAIN };

    /// What each of several devices takes, if it has its share of the rows and room to gather a whole vector.
    #[must_use]
    pub fn shared_among(self, devices: usize) -> Self {
        let share = |bytes: u128| bytes.div_ceil(devices as u128);
        Self { entry_bytes: share(self.entry_bytes), row_bytes: share(self.row_bytes) + 4, ..self }
    }

    fn require_entries(&self, flag: &str, entries: usize) -> Result {
        match entries <= self.max_entries {
            true => Ok(()),
            false => Err(sdk::Error::new(format!(
                "{flag}: too large: {entries} entries, and the limit is {}",
                self.max_entries
            ))),
        }
    }
}

/// A x = b, scaled so that its numbers are near 1.
#[derive(Debug)]
pub struct System {
    /// It is square and symmetric, and all its indices are in range.
    pub a: Sparse,
    /// As long as `a` has rows.
    pub b: Vec<f32>,
    /// What its solution is multiplied by, to give that of the system as it was before it was scaled.
    unit: f64,
}

impl Flags {
    /// Makes sure that `--output` can be written.
    pub fn require_usable(&self) -> Result {
        self.output
            .require_usable(&[("--input", self.input.as_deref()), ("--rhs", self.rhs.as_deref())])
    }

    /// The user's system, or else the `example`, once it is known to fit on `gpu`.
    pub fn system(
        &self,
        gpu: &Gpu,
        needs: Needs,
        example: Example,
        sample: &mut Sample,
    ) -> Result<System> {
        match &self.input {
            Some(path) => file::read(gpu, needs, path, self.rhs.as_deref(), self.spelling),
            None => example.system(gpu, needs, self.n, sample),
        }
    }

    /// The share of b that a solver's own residual must get below. That drifts from the true one, so it is less
    /// than `--tolerance`.
    pub fn reduction(&self) -> f32 {
        self.tolerance as f32 / 10.0
    }
}

/// `v · v`.
pub fn square(v: &[f32]) -> f32 {
    v.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>() as f32
}

/// A power of two near the largest of some values, so that dividing by it rounds nothing.
fn scale_of(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).fold(f64::MIN_POSITIVE, f64::max).log2().floor().exp2()
}
