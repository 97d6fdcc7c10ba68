//! The tests that compile. Most of them keep only one core busy, so they are one program, and run side by side.

mod checkout;
mod fuzz;
mod language;
mod own_crate;
mod projects;
