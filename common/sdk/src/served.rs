//! Lets the benchmark drive a sample's timer, so that what it measures is the program that ships.
//!
//! Once the work is warmed up, the sample prints `bench: BYTES`, the device memory that it has taken.
//! Then it answers each number of repeats on stdin with `bench: SECONDS`. When stdin ends, the sample
//! goes on to check its result. The benchmark's CUDA C++ peers do the same.

use crate::{Error, Result, memory};
use std::{env, io, os::unix::process::parent_id, time::Duration};

/// The benchmark sets the variable to its own process number, so a stray one changes no program.
pub fn is_requested() -> bool {
    env::var("CUDA_SAMPLES_BENCH").is_ok_and(|value| value == parent_id().to_string())
}

pub fn serve(free_at_start: usize, mut time: impl FnMut(u32) -> Result<Duration>) -> Result {
    println!("bench: {}", free_at_start.saturating_sub(memory::device_free()?));
    for line in io::stdin().lines() {
        let repeats = line?.parse().map_err(|_| Error::new("expected a number of repeats"))?;
        println!("bench: {}", time(repeats)?.as_secs_f64());
    }
    Ok(())
}
