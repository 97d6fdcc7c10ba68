//! Measures the errors of the `f32` functions, accurate and fast, against the host's `f64` ones.

use crate::{Rig, Test};
use cust::memory::DeviceBuffer;
use sdk::{Error, check, kernel, launch};
use selftest_kernels::math::single_precision;
use std::f32::consts::PI;

pub const TESTS: &[Test] = &[("the errors of f32 functions", errors)];

type Exact = fn(f64, f64) -> f64;

/// In the kernel's order.
const FUNCTIONS: [(&str, Exact); 6] = [
    ("exp", |x, _| x.exp()),
    ("ln", |x, _| x.ln()),
    ("sin", |x, _| x.sin()),
    ("cos", |x, _| x.cos()),
    ("powf", f64::powf),
    ("rsqrt", |x, _| x.sqrt().recip()),
];

/// The most units in the last place by which an accurate form may be off.
const ACCURATE: f64 = 2.0;

/// For each fast form: the largest magnitude of x, whether x may be negative, the least magnitude of a
/// result that errors are taken relative to, and the largest such error.
const FAST: [(f32, bool, f64, f64); 6] = [
    (10.0, true, 0.0, 2e-6),
    (1e30, false, 1.0, 4e-7),
    (PI, true, 1.0, 1e-6),
    (PI, true, 1.0, 1e-6),
    (100.0, false, 0.0, 6e-6),
    (1e30, false, 0.0, 3e-7),
];

fn errors(rig: &Rig) -> sdk::Result {
    let count: u32 = if rig.gpu.info().is_emulator { 1 << 14 } else { 1 << 22 };
    let (kernel, stream) = (kernel!(rig.module, single_precision)?, rig.gpu.stream());
    // The greatest error over `count` pairs. `pair` gets evenly spread bits, and a y from -4 to 4.
    let worst =
        |function: usize, form: usize, x: &dyn Fn(u32) -> f32, error: &dyn Fn(f32, f64) -> f64| {
            let pair = |i: u32| [x(i.wrapping_mul(0x9e37_79b9)), (i % 1021) as f32 / 127.5 - 4.0];
            let pairs: Vec<[f32; 2]> = (0..count).map(pair).collect();
            let (input, mut out) =
                (DeviceBuffer::from_slice(&pairs)?, check::poisoned(pairs.len())?);
            // SAFETY: the buffers have one length.
            unsafe { launch!(kernel<<<64, 256, 0, stream>>>(function as u32, &input, &mut out)) }?;
            let errors = pairs.iter().zip(out.as_host_vec()?).map(|([x, y], got)| {
                let (got, exact) = (got[form], FUNCTIONS[function].1(f64::from(*x), f64::from(*y)));
                match got == exact as f32 && got.is_infinite() || got.is_nan() && exact.is_nan() {
                    true => 0.0,
                    false => error(got, exact),
                }
            });
            sdk::Result::Ok(
                errors
                    .map(|error| if error.is_nan() { f64::INFINITY } else { error })
                    .fold(0.0, f64::max),
            )
        };

    for (function, ((name, _), (most, is_signed, floor, bound))) in
        FUNCTIONS.into_iter().zip(FAST).enumerate()
    {
        let units = |got: f32, exact: f64| {
            let near = (exact as f32).abs().min(f32::MAX.next_down());
            (f64::from(got) - exact).abs() / f64::from(near.next_up() - near)
        };
        let share = |bits: u32| bits as i32 as f32 / 2f32.powi(31);
        let accurate = worst(function, 0, &f32::from_bits, &units)?.max(worst(
            function,
            0,
            &|bits| 110.0 * share(bits),
            &units,
        )?);
        let in_range = |bits| if is_signed { most * share(bits) } else { most.powf(share(bits)) };
        let fast = worst(function, 1, &in_range, &|got, exact| {
            (f64::from(got) - exact).abs() / exact.abs().max(floor)
        })?;
        println!("  {name:<6}{accurate:.2} ulp; the fast form {fast:.1e}");
        if accurate > ACCURATE || fast > bound {
            return Err(Error::new(format!(
                "{name} may be off by {ACCURATE} ulp, and its fast form by {bound:e}"
            )));
        }
    }
    Ok(())
}
