//! Reads and writes arrays of numbers: NumPy's `.npy`, CSV and text, and Matrix Market.
//!
//! An [`Input`] knows its shape and its type before it is read, so a sample can first choose its own
//! type and see that the problem fits.
//!
//! ```no_run
//! # fn f(path: &std::path::Path, output: arrays::Output) -> sdk::Result {
//! let input = arrays::Input::open("--input", path, Default::default())?;
//! let shape = input.matrix()?;
//! let values: Vec<f32> = input.read()?;
//! output.write(&shape, &values)
//! # }
//! ```

mod flags;
mod input;
mod list;
mod market;
mod npy;
mod number;
mod output;
mod sparse;
mod table;
mod text;
mod words;

pub use flags::{Factors, Files, Spelling};
pub use input::Input;
pub use number::{Number, Stored, Value};
pub use output::Output;
pub use sparse::Sparse;
pub use table::Table;
pub use words::Word;

/// The most numbers that a file may hold. A sparse matrix may have this many entries, rows and columns.
pub const MAX_NUMBERS: usize = u32::MAX as usize;

/// Why a file cannot be read, without its name.
type Parsed<T> = Result<T, Box<dyn std::error::Error>>;

fn require_within_limit(count: u128) -> Parsed<usize> {
    match usize::try_from(count) {
        Ok(count @ ..=MAX_NUMBERS) => Ok(count),
        _ => {
            Err(format!("too large: it has {count} numbers, and the limit is {MAX_NUMBERS}").into())
        }
    }
}

/// Makes room for one more in a list whose length no header gave, or that is not to be believed yet.
fn grow<T>(list: &mut Vec<T>) -> Parsed<()> {
    if list.len() == list.capacity() {
        require_within_limit(list.len() as u128 + 1)?;
        let more = (list.len() / 4).max(1 << 16).min(MAX_NUMBERS - list.len());
        let bytes = (more * size_of::<T>()) as u64;
        let fits = diagnosis::memory::free().iter().all(|&(_, free)| bytes <= free);
        if !fits || list.try_reserve_exact(more).is_err() {
            return Err(format!(
                "too large: the host's memory is full after {} numbers",
                list.len()
            )
            .into());
        }
    }
    Ok(())
}
