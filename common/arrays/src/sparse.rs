//! Sparse matrices.

use crate::{Input, input::Numbers};
use sdk::Result;

#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub value: f64,
}

/// A matrix in compressed sparse row (CSR) form.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sparse {
    /// Where each row starts in the other two lists, and where the last one ends.
    pub row_starts: Vec<u32>,
    /// Each entry's. They rise along a row.
    pub columns: Vec<u32>,
    /// Each entry's.
    pub values: Vec<f32>,
}

impl Input {
    /// The most entries that [`Input::read_sparse`] can give.
    pub fn entries(&self) -> usize {
        if let Numbers::Sparse(entries) = &self.contents.numbers {
            entries.len()
        } else {
            self.len()
        }
    }

    /// Its entries. Those of a dense file are the numbers that are not zero.
    pub fn read_sparse(self) -> Result<Sparse> {
        let [rows, width] = self.sides()?;
        let mut matrix = Sparse { row_starts: vec![0; rows + 1], ..Sparse::default() };
        let mut push = |row: usize, column: usize, value: f32| {
            matrix.row_starts[row + 1] += 1;
            matrix.columns.push(column as u32);
            matrix.values.push(value);
        };
        if let Numbers::Sparse(entries) = &self.contents.numbers {
            let is_too_large =
                |it: &&Entry| it.value.is_finite() && (it.value as f32).is_infinite();
            if let Some(Entry { row, column, value }) = entries.iter().find(is_too_large) {
                return Err(self.error(format!(
                    "({}, {}): f32 cannot hold {value:?}",
                    row + 1,
                    column + 1
                )));
            }
            entries
                .iter()
                .for_each(|it| push(it.row as usize, it.column as usize, it.value as f32));
            println!("{}, with {} entries as f32", self.summary(), entries.len());
        } else {
            let dense = self.read::<f32>()?.into_iter().enumerate();
            dense
                .filter(|(_, it)| *it != 0.0)
                .for_each(|(at, it)| push(at / width, at % width, it));
        }
        (0..rows).for_each(|row| matrix.row_starts[row + 1] += matrix.row_starts[row]);
        Ok(matrix)
    }
}
