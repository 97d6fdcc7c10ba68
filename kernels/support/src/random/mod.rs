//! Random numbers that any thread can start anywhere in, with no set-up kernel and no stored state.

mod philox;
mod sobol;

pub use philox::Philox;
pub use sobol::Sobol;
