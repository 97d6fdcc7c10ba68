//! Objects that each do one job on `cust`'s buffers, on the stream of their device. A
//! [`Queue`](crate::Queue) does all of these jobs, for more types.

mod records;
mod scan;
mod sort;
mod sum;

pub use records::Records;
pub use scan::Scan;
pub use sort::Sort;
pub use sum::Sum;

use gpu_runtime::{Error, Result};

/// The scratch memory was made for one length, so the buffers must have it.
fn require_length(expected: usize, lengths: impl IntoIterator<Item = usize>) -> Result {
    match lengths.into_iter().find(|&length| length != expected) {
        Some(length) => Err(Error::new(format!("a buffer has {length} elements, not {expected}"))),
        None => Ok(()),
    }
}
