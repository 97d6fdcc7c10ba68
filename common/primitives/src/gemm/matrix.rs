//! How a matrix, or a batch of them, lies in a slice.

use gpu_runtime::{Error, Result};

/// A matrix in some `data`, which is an input or an output as a [`Queue`](crate::Queue) takes it.
///
/// Nothing is checked until it is used.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<D> {
    pub(super) data: D,
    pub(super) layout: Layout,
}

/// Strides are in elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub rows: usize,
    pub columns: usize,
    is_row_major: bool,
    leading_dimension: usize,
    pub batches: usize,
    pub batch_stride: usize,
}

impl<D> Matrix<D> {
    /// One whose rows follow each other, as in C and NumPy.
    pub fn row_major(data: D, rows: usize, columns: usize) -> Self {
        let layout = Layout {
            rows,
            columns,
            is_row_major: true,
            leading_dimension: columns,
            batches: 1,
            batch_stride: 0,
        };
        Self { data, layout }
    }

    /// One whose columns follow each other, as in Fortran and BLAS.
    pub fn column_major(data: D, rows: usize, columns: usize) -> Self {
        Self::row_major(data, columns, rows).transposed()
    }

    /// Its transpose, in the same memory.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// Says how many elements there are from the start of one row to the next, or of one column if it is
    /// column-major. With that, it can be a part of a larger matrix.
    #[must_use]
    pub fn leading_dimension(mut self, elements: usize) -> Self {
        self.layout.leading_dimension = elements;
        self
    }

    /// Makes it the first of `count` matrices, which start `stride` elements apart.
    #[must_use]
    pub fn batches(mut self, count: usize, stride: usize) -> Self {
        (self.layout.batches, self.layout.batch_stride) =
            (count, if count > 1 { stride } else { 0 });
        self
    }
}

impl Layout {
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, is_row_major: !self.is_row_major, ..self }
    }

    /// From row to row, and from column to column.
    pub fn strides(&self) -> (usize, usize) {
        if self.is_row_major { (self.leading_dimension, 1) } else { (1, self.leading_dimension) }
    }

    /// How many contiguous runs of elements a matrix has, and how long each is.
    fn runs(&self) -> (usize, usize) {
        if self.is_row_major { (self.rows, self.columns) } else { (self.columns, self.rows) }
    }

    pub fn is_empty(&self) -> bool {
        [self.rows, self.columns, self.batches].contains(&0)
    }

    /// Fails unless the matrix called `name` fits in a slice of `len` elements.
    pub fn check(&self, name: &str, len: usize) -> Result {
        let ((runs, run), Self { rows, columns, leading_dimension, .. }) = (self.runs(), *self);
        if leading_dimension < run {
            return Err(Error::new(format!(
                "`{name}` is {rows} x {columns}, so its leading dimension must be at least {run}, not {leading_dimension}"
            )));
        }
        let needed =
            || span(self.batches, self.batch_stride, span(runs, leading_dimension, run as u128));
        if !self.is_empty() && needed() > len as u128 {
            let needed = needed();
            return Err(Error::new(format!(
                "`{name}` needs a length of at least {needed}, not {len}"
            )));
        }
        Ok(())
    }

    /// Whether a batch's matrices lie one after another, or side by side, and so share no element.
    pub fn batches_are_apart(&self) -> bool {
        let ((runs, run), stride) = (self.runs(), self.batch_stride);
        self.batches <= 1
            || self.is_empty()
            || stride as u128 >= span(runs, self.leading_dimension, run as u128)
            || stride >= run
                && span(self.batches, stride, run as u128) <= self.leading_dimension as u128
    }
}

/// From the start of the first of `count` things to the end of the last, which is `len` long.
fn span(count: usize, stride: usize, len: u128) -> u128 {
    len.saturating_add((count as u128 - 1) * stride as u128)
}
