//! What the samples and the tools share as command-line programs.

mod nearest;
mod stdio;

pub use nearest::nearest;
pub use stdio::{Stream, on_failed_print};
