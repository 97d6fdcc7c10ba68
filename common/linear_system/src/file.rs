//! Reads the user's system.

use crate::{Needs, System, scale_of};
use arrays::{Input, Sparse, Spelling};
use sdk::{Error, Gpu, Result};
use std::path::Path;

/// Rounding, in the program that saved a matrix, may have put this share between an entry and its mirror.
const ASYMMETRY: f32 = 1e-5;

/// Brings values near 1, where a solver's sums of squares neither overflow nor vanish.
fn normalise(values: &mut [f32]) -> f64 {
    let scale = scale_of(values.iter().filter(|it| it.is_finite()).map(|&it| it.into()));
    values.iter_mut().for_each(|value| *value = (f64::from(*value) / scale) as f32);
    scale
}

pub fn read(
    gpu: &Gpu,
    needs: Needs,
    a: &Path,
    b: Option<&Path>,
    spelling: Spelling,
) -> Result<System> {
    let a = Input::open("--input", a, spelling)?;
    let [n, columns] = a.sides()?;
    if n != columns {
        return Err(a.error(format!("it is {n} x {columns}, and must be square")));
    }
    let b = b.map(|path| Input::open_list("--rhs", path, spelling, None)).transpose()?;
    if let Some(b) = b.as_ref().filter(|b| b.len() != n) {
        return Err(b.error(format!("it has {} numbers, and A has {n} rows", b.len())));
    }
    needs.require_entries("--input", a.entries().max(n))?;
    let (entries, rows) = (a.entries() as u128, n as u128);
    gpu.require_memory(
        "--input",
        needs.entry_bytes * entries + needs.row_bytes * rows,
        16 * entries + 48 * rows,
    )?;
    let (mut a, mut b) = (a.read_sparse()?, b.map_or_else(|| Ok(vec![1f32; n]), Input::read)?);
    require_symmetric(&a).map_err(|why| Error::new(format!("--input: {why}")))?;
    let unit = normalise(&mut b) / normalise(&mut a.values);
    Ok(System { a, b, unit })
}

fn require_symmetric(
    Sparse { row_starts, columns, values }: &Sparse,
) -> std::result::Result<(), String> {
    let span = |row: usize| row_starts[row] as usize..row_starts[row + 1] as usize;
    let get = |row: usize, column: usize| {
        columns[span(row)].binary_search(&(column as u32)).map_or(0.0, |at| values[span(row)][at])
    };
    for row in 0..row_starts.len() - 1 {
        for (column, value) in span(row).map(|at| (columns[at] as usize, values[at])) {
            let (i, j, mirror) = (row + 1, column + 1, get(column, row));
            let scale = get(row, row).abs().sqrt() * get(column, column).abs().sqrt();
            if (value - mirror).is_finite() && (value - mirror).abs() > ASYMMETRY * scale {
                return Err(format!(
                    "A must be symmetric, but A({i}, {j}) is {value} and A({j}, {i}) is {mirror}"
                ));
            }
        }
    }
    Ok(())
}
