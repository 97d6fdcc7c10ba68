//! The matrix to solve with: a random one, or the user's.

use crate::Args;
use arrays::Input;
use sdk::{Error, Gpu, Result, Sample, check::Terms};
use std::path::Path;

/// cuSOLVER's functions of this generation count a matrix's elements in an `int`.
pub const MAX_SIDE: usize = 46_340;

/// A square one, column-major.
pub struct Matrix {
    pub n: usize,
    /// The leading dimension: how far apart the columns start.
    pub lda: usize,
    pub elements: Vec<f64>,
}

/// The device has A, its factors and a workspace. The host has A as it was read, and as it is laid out.
fn bytes(n: u128, lda: Option<usize>) -> (u128, u128) {
    let matrix = 8 * n * n.max(lda.unwrap_or(0) as u128);
    (3 * matrix, 3 * matrix)
}

/// A and b.
pub fn read(gpu: &Gpu, path: &Path, args: &Args) -> Result<(Matrix, Vec<f64>)> {
    let a = Input::open("--input", path, args.spelling)?;
    let [n, columns] = a.sides()?;
    if n != columns {
        return Err(a.error(format!("it is {n} x {columns}, and must be square")));
    }
    if n > MAX_SIDE {
        return Err(a.error(format!("too large: it has {n} rows, and the limit is {MAX_SIDE}")));
    }
    let b = args
        .rhs
        .as_ref()
        .map(|path| Input::open_list("--rhs", path, args.spelling, None))
        .transpose()?;
    if let Some(b) = b.as_ref().filter(|b| b.len() != n) {
        return Err(b.error(format!("it has {} numbers, and A has {n} rows", b.len())));
    }
    let (on_device, on_host) = bytes(n as u128, args.lda);
    gpu.require_memory("--input and --lda", on_device, on_host)?;
    let (by_rows, b) = (a.read::<f64>()?, b.map_or_else(|| Ok(vec![1.0; n]), Input::read)?);
    for (flag, values, width) in [("--input", &by_rows, n), ("--rhs", &b, 1)] {
        if let Some(at) = values.iter().position(|it| !it.is_finite()) {
            return Err(Error::new(format!(
                "{flag}: row {} has a NaN or an infinity",
                at / width + 1
            )));
        }
    }
    Ok((Matrix::of(n, args.lda, |row, column| by_rows[row * n + column])?, b))
}

impl Matrix {
    fn of(n: usize, lda: Option<usize>, element: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let lda = lda.unwrap_or(n);
        if lda < n {
            return Err(Error::new(format!("--lda: {lda} is less than A's {n} rows")));
        }
        // Nothing may read the padding.
        let stored = |at: usize| if at % lda < n { element(at % lda, at / lda) } else { f64::NAN };
        Ok(Self { n, lda, elements: (0..lda * n).map(stored).collect() })
    }

    /// A symmetric matrix whose diagonal outweighs the rest of its row is positive definite.
    pub fn random(gpu: &Gpu, args: &Args, sample: &mut Sample) -> Result<Self> {
        let n = gpu.fit(
            "--n and --lda",
            args.n,
            || sample.default_size(900, 45),
            |n| bytes(n, args.lda),
        )?;
        let values = sample.random(n * n, -1.0..1.0);
        Self::of(n, args.lda, |row, column| {
            if row == column { n as f64 } else { values[row.min(column) * n + row.max(column)] }
        })
    }

    fn get(&self, row: usize, column: usize) -> f64 {
        self.elements[column * self.lda + row]
    }

    /// Where it differs from its transpose, if anywhere. Cholesky reads only one triangle.
    pub fn asymmetry(&self) -> Option<String> {
        let mut below =
            (0..self.n).flat_map(|column| (column + 1..self.n).map(move |row| (row, column)));
        let differ = |a: f64, b: f64| (a - b).abs() > 4.0 * f64::EPSILON * a.abs();
        let (row, column) =
            below.find(|&(row, column)| differ(self.get(row, column), self.get(column, row)))?;
        let (i, j) = (row + 1, column + 1);
        Some(format!(
            "A({i}, {j}) is {} and A({j}, {i}) is {}",
            self.get(row, column),
            self.get(column, row)
        ))
    }

    /// Those of one row of A x.
    pub fn terms(&self, row: usize, x: &[f64]) -> Terms {
        (0..self.n).map(|column| self.get(row, column) * x[column]).collect()
    }

    /// The largest sum of a row's magnitudes.
    pub fn norm(&self) -> f64 {
        let mut sums = vec![0.0; self.n];
        for column in self.elements.chunks(self.lda) {
            sums.iter_mut().zip(column).for_each(|(sum, it)| *sum += it.abs());
        }
        sums.into_iter().fold(0.0, f64::max)
    }
}
