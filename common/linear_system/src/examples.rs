//! The systems that are solved when the user gives none.

use crate::{Needs, System};
use arrays::Sparse;
use sdk::{Gpu, Result, Sample};

/// A kind of random system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Example {
    /// Its diagonal outweighs the rest of each row, so it is positive definite and takes few iterations. By default
    /// it has 2^20 unknowns.
    Tridiagonal,
    /// Poisson's equation on a square grid, whose iterations grow with the grid's side. By default that is 128.
    Laplacian,
}

impl Example {
    pub(crate) fn system(
        self,
        gpu: &Gpu,
        needs: Needs,
        n: Option<usize>,
        sample: &mut Sample,
    ) -> Result<System> {
        let (usual, per_row) = if self == Self::Tridiagonal { (1 << 20, 3) } else { (1 << 14, 5) };
        n.map_or(Ok(()), |n| needs.require_entries("--n", per_row * n))?;
        let (on_device, on_host) =
            (needs.entry_bytes * per_row as u128 + needs.row_bytes, 8 * per_row as u128 + 32);
        let n = gpu.fit(
            "--n",
            n,
            || sample.default_size(usual, 1501),
            |n| (on_device * n, on_host * n),
        )?;
        Ok(if self == Self::Tridiagonal { tridiagonal(n, sample) } else { laplacian(n, sample) })
    }
}

/// `row` gives a row's entries, by rising column.
fn by_rows<R: Iterator<Item = (usize, f32)>>(
    n: usize,
    per_row: usize,
    row: impl Fn(usize) -> R,
) -> Sparse {
    let (mut columns, mut values) =
        (Vec::with_capacity(per_row * n), Vec::with_capacity(per_row * n));
    let mut row_starts = vec![0; n + 1];
    for at in 0..n {
        for (column, value) in row(at) {
            columns.push(column as u32);
            values.push(value);
        }
        row_starts[at + 1] = columns.len() as u32;
    }
    Sparse { row_starts, columns, values }
}

fn tridiagonal(n: usize, sample: &mut Sample) -> System {
    let (diagonal, beside) = (&sample.random(n, 2.5f32..4.0), &sample.random(n, -1.0f32..1.0));
    let a = by_rows(n, 3, |row| {
        let value = move |column: usize| {
            if column == row { diagonal[row] } else { beside[row.min(column)] }
        };
        (row.saturating_sub(1)..n.min(row + 2)).map(move |column| (column, value(column)))
    });
    System { a, b: sample.random(n, 1.0f32..2.0), unit: 1.0 }
}

fn laplacian(n: usize, sample: &mut Sample) -> System {
    let side = n.isqrt();
    let a = by_rows(n, 5, |row| {
        let (left, right) =
            ((row % side > 0).then(|| row - 1), (row % side < side - 1).then_some(row + 1));
        let stencil =
            [row.checked_sub(side), left, Some(row), right, Some(row + side)].into_iter().flatten();
        stencil
            .filter(move |&column| column < n)
            .map(move |column| (column, if column == row { 4.0 } else { -1.0 }))
    });
    // A random b would have a solution so large that f32 could not hold it to the tolerance.
    let x = sample.random(n, -1.0f64..1.0);
    let b = crate::solve::product(&a, &x).map(|it| it as f32).collect();
    System { a, b, unit: 1.0 }
}
