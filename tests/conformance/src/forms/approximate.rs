//! The instructions that may be off by as much as the PTX manual allows.

use super::{Forms, plain_text, spellings};
use crate::operands::{decode, float_layout};
use std::f64::consts::TAU;

#[derive(Clone, Copy)]
pub struct Bound {
    exact: fn(f64, f64) -> f64,
    error: fn(f64, f64) -> Error,
}

/// How far off the result for some inputs may be.
enum Error {
    Ulps(f64),
    /// As a power of two.
    Relative(f64),
    Absolute(f64),
    Unspecified,
}
use Error::*;

pub fn add(forms: &mut Forms) {
    let mut add = |parts: &[&str], exact, error| {
        for opcode in spellings(parts) {
            let signature = if opcode.starts_with("div") { "T <- T T" } else { "T <- T" };
            forms.one(&opcode, signature, &plain_text(signature)).bound =
                Some(Bound { exact, error });
        }
    };
    const F32: &str = "f32 ftz.f32";
    fn if_in_range(is_in_range: bool, error: Error) -> Error {
        if is_in_range { error } else { Unspecified }
    }
    add(&["div.full", F32], |a, b| a / b, |_, _| Ulps(2.0));
    add(
        &["div.approx", F32],
        |a, b| a / b,
        |_, b| if_in_range(b.abs().log2().abs() <= 126.0, Ulps(2.0)),
    );
    add(&["rcp.approx", F32], |a, _| 1.0 / a, |_, _| Ulps(1.0));
    add(&["sqrt.approx", F32], |a, _| a.sqrt(), |_, _| Relative(-23.0));
    add(&["rsqrt.approx", "f32 ftz.f32 f64"], |a, _| 1.0 / a.sqrt(), |_, _| Relative(-22.9));
    add(
        &["sin.approx", F32],
        |a, _| a.sin(),
        |a, _| if_in_range(a.abs() <= TAU || !a.is_finite(), Absolute(-20.5)),
    );
    add(
        &["cos.approx", F32],
        |a, _| a.cos(),
        |a, _| if_in_range(a.abs() <= TAU || !a.is_finite(), Absolute(-20.5)),
    );
    add(
        &["lg2.approx", F32],
        |a, _| a.log2(),
        |a, _| if a > 0.5 && a < 2.0 { Absolute(-22.0) } else { Relative(-22.0) },
    );
    add(&["ex2.approx", F32], |a, _| a.exp2(), |_, _| Ulps(2.0));
    add(&["ex2.approx.f16"], |a, _| a.exp2(), |_, _| Relative(-9.9));
    add(&["tanh.approx.f32"], |a, _| a.tanh(), |_, _| Relative(-11.0));
    add(&["tanh.approx.f16"], |a, _| a.tanh(), |_, _| Absolute(-10.987));
}

impl Bound {
    /// Whether `result` will do for the instruction `opcode` on these inputs.
    pub fn admits(self, opcode: &str, ty: &str, [a, b, ..]: [u64; 4], result: u64) -> bool {
        let (exponent, fraction) = float_layout(ty).expect("a floating-point type");
        let bias = (1 << (exponent - 1)) - 1;
        let (least_normal, epsilon) = (2f64.powi(1 - bias), 2f64.powi(-(fraction as i32)));
        let flushes = |value: f64| opcode.contains("ftz") && value.abs() < least_normal;
        let [a, b] = [a, b]
            .map(|bits| decode(ty, bits))
            .map(|it| if flushes(it) { 0f64.copysign(it) } else { it });
        let (exact, result) = ((self.exact)(a, b), decode(ty, result));

        let ulp = exact.abs().max(least_normal).log2().floor().exp2() * epsilon;
        let allowed = match (self.error)(a, b) {
            Unspecified => return true,
            _ if !exact.is_finite() => return result == exact || result.is_nan() && exact.is_nan(),
            // From the correctly rounded result, which is itself half a unit off.
            Ulps(count) => (count + 0.5) * ulp,
            // A subnormal result has too few digits for a relative bound.
            Relative(power) => power.exp2() * exact.abs().max(least_normal),
            Absolute(power) => power.exp2(),
        };
        let largest = (2.0 - epsilon) * 2f64.powi(bias);
        match result {
            _ if result.is_infinite() => exact * result.signum() + allowed > largest,
            0.0 if flushes((exact.abs() - allowed).max(0.0)) => true,
            _ => (result - exact).abs() <= allowed,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bound_admits_only_what_is_near() {
        let forms = crate::forms::all();
        let bound = forms.iter().find(|form| form.name == "rcp.approx.f32").unwrap().bound.unwrap();
        let admits = |result: u32| {
            bound.admits("rcp.approx.f32", "f32", [3f32.to_bits().into(), 0, 0, 0], result.into())
        };
        let third = (1f32 / 3.0).to_bits();
        assert!(admits(third) && admits(third - 1));
        assert!(
            !admits(third + 2)
                && !admits(f32::NAN.to_bits())
                && !admits(f32::INFINITY.to_bits())
                && !admits(0)
        );
    }
}
