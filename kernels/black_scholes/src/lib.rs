//! The kernel of `BlackScholes`.
#![no_std]

use cuda_std::kernel;
use support::{
    array_from_fn, fast, fma, grid,
    memory::{load_vector, store_vector},
};

/// The chance that a standard normal variable is below `d`, and that it is above, to within 1e-7.
/// The polynomial is 26.2.17 in Abramowitz and Stegun's handbook.
#[inline(always)]
fn normal(d: f32) -> (f32, f32) {
    const TERMS: [f32; 5] = [1.330_274_4, -1.821_256, 1.781_478, -0.356_563_78, 0.319_381_53];
    let t = fast::recip(fma(0.231_641_9, d.abs(), 1.0));
    let series = t * TERMS[1..].iter().fold(TERMS[0], |sum, &term| fma(sum, t, term));
    let tail = 0.398_942_3 * fast::exp(-0.5 * d * d) * series;
    if d > 0.0 { (1.0 - tail, tail) } else { (tail, 1.0 - tail) }
}

/// The prices of a European call and put.
#[inline(always)]
fn price(spot: f32, strike: f32, time: f32, rate: f32, volatility: f32) -> [f32; 2] {
    let strike = strike * fast::exp(-rate * time);
    let spread = volatility * time * fast::rsqrt(time);
    let d1 = fma(fast::ln(spot * fast::recip(strike)), fast::recip(spread), 0.5 * spread);
    let (first, second) = (normal(d1), normal(d1 - spread));
    // The two terms of a nearly worthless option cancel, and may round to less than nothing. Unlike
    // `max`, this test lets a NaN through for the host to see.
    [spot * first.0 - strike * second.0, strike * second.1 - spot * first.1]
        .map(|price| if price < 0.0 { 0.0 } else { price })
}

/// Prices options, four to a thread. The terms are a structure of arrays, so that a warp's loads
/// are coalesced.
///
/// # Safety
/// The launch is one-dimensional, with a thread for each four. The arrays have one length, which is a
/// multiple of 4, and start at multiples of 16 bytes.
#[kernel]
pub unsafe fn price_all(
    spots: &[f32],
    strikes: &[f32],
    times: &[f32],
    rate: f32,
    volatility: f32,
    calls: *mut f32,
    puts: *mut f32,
) {
    let at = 4 * grid::thread_index() as usize;
    if at < spots.len() {
        // SAFETY: the four are inside the arrays, aligned, and this thread's alone.
        unsafe {
            let [spot, strike, time] =
                [spots, strikes, times].map(|terms| load_vector::<f32, 4>(terms.as_ptr().add(at)));
            let prices: [_; 4] =
                array_from_fn(|i| price(spot[i], strike[i], time[i], rate, volatility));
            store_vector(calls.add(at), prices.map(|[call, _]| call));
            store_vector(puts.add(at), prices.map(|[_, put]| put));
        }
    }
}
