//! Floating-point arithmetic.
//!
//! An approximate instruction gets the correctly rounded result, which is within any bound on its error.

use super::decoder::{Decoded, Decoder};
use crate::{
    code::Action,
    ptx::{Class, Type},
    softfloat::{Format, NEAREST},
};

#[rustfmt::skip]
pub const OPCODES: &[&str] = &[
    "add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2",
    "tanh", "abs", "neg", "copysign", "min", "max",
];

/// What `.ftz`, `.sat` and `.relu` do to inputs and results.
#[derive(Clone, Copy)]
pub struct Finish {
    pub flushes: bool,
    pub saturates: bool,
    pub rectifies: bool,
}

impl Finish {
    pub fn take(it: &mut Decoder) -> Self {
        Self { flushes: it.has("ftz"), saturates: it.has("sat"), rectifies: it.has("relu") }
    }

    pub fn input(self, format: Format, bits: u64) -> u64 {
        if self.flushes { format.flush(bits) } else { bits }
    }

    /// The GPU flushes what would be subnormal if it were rounded to all the format's digits. That can
    /// be so of a result that came out as the least normal number, and `doubled` shows it: the same
    /// result, computed at twice the size.
    pub fn flushed(self, format: Format, bits: u64, doubled: impl FnOnce() -> u64) -> u64 {
        let magnitude = |bits| bits & !format.sign_bit();
        let is_least_normal = magnitude(bits) == format.least_normal();
        if self.flushes && is_least_normal && magnitude(doubled()) < 2 * format.least_normal() {
            return bits & format.sign_bit();
        }
        self.input(format, bits)
    }

    pub fn clamped(self, format: Format, bits: u64) -> u64 {
        if !self.saturates && !self.rectifies {
            return bits;
        }
        match format.widen(bits) {
            value if value.is_nan() => {
                if self.saturates {
                    0
                } else {
                    format.nan()
                }
            }
            value if value <= 0.0 => 0,
            value if value > 1.0 && self.saturates => format.narrow(NEAREST, 1.0),
            _ => bits,
        }
    }
}

type Operation = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    let [ty] = it.types()?;
    let format = ty.format().ok_or("it needs a floating-point type")?;
    let (finish, (operands, operation)) = (Finish::take(it), operation(it, format)?);
    let scaling = match it.name {
        "mul" | "fma" | "mad" | "div" => Some(2.0),
        "rcp" => Some(0.5),
        _ => None,
    };
    let one = move |values: [u64; 4]| {
        let [a, b, c, _] = values.map(|bits| finish.input(format, bits));
        let scaled = |bits, by: f64| format.narrow(NEAREST, by * format.widen(bits));
        let doubled = || scaling.map_or(u64::MAX, |by| operation(scaled(a, by), b, scaled(c, by)));
        finish.clamped(format, finish.flushed(format, operation(a, b, c), doubled))
    };
    let types = &[ty; 3][..operands];
    match ty {
        Type { class: Class::Pair(_), .. } => it.compute(ty, types, move |values| {
            one(values.map(|it| it >> 16)) << 16 | one(values.map(|it| it & 0xffff))
        }),
        _ => it.compute(ty, types, one),
    }
}

/// How many inputs the instruction has, and what it does with them.
fn operation(it: &mut Decoder, format: Format) -> Decoded<(usize, Operation)> {
    let (round, sign) = (it.rounding("").unwrap_or(NEAREST), format.sign_bit());
    let may_approximate =
        ["div", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"].contains(&it.name);
    let approximation = if may_approximate { it.one_of(&["approx", "full"]) } else { None };
    let function = |f: fn(f64) -> f64| -> (usize, Operation) {
        (1, Box::new(move |a, _, _| format.narrow(NEAREST, f(format.widen(a)))))
    };
    Ok(match it.name {
        "add" => (2, Box::new(move |a, b, _| format.add(round, a, b))),
        "sub" => (2, Box::new(move |a, b, _| format.add(round, a, b ^ sign))),
        "mul" => (2, Box::new(move |a, b, _| format.multiply(round, a, b))),
        "fma" | "mad" => (3, Box::new(move |a, b, c| format.fma(round, a, b, c))),
        "div" if approximation == Some("approx") => (
            2,
            Box::new(move |a, b, _| {
                // It multiplies by a reciprocal, which is zero if it would be subnormal.
                let is_huge = format.widen(b).abs() > 2f64.powi(126);
                if is_huge {
                    format.multiply(round, a, b & sign)
                } else {
                    format.divide(round, a, b)
                }
            }),
        ),
        "div" => (2, Box::new(move |a, b, _| format.divide(round, a, b))),
        "rcp" => (1, Box::new(move |a, _, _| format.divide(round, format.narrow(NEAREST, 1.0), a))),
        "sqrt" => (1, Box::new(move |a, _, _| format.sqrt(round, a))),
        "rsqrt" => function(|x| x.sqrt().recip()),
        "sin" => function(f64::sin),
        "cos" => function(f64::cos),
        "lg2" => function(f64::log2),
        "ex2" => function(f64::exp2),
        "tanh" => function(f64::tanh),
        "abs" => (1, Box::new(move |a, _, _| a & !sign)),
        "neg" => (1, Box::new(move |a, _, _| a ^ sign)),
        "copysign" => (2, Box::new(move |a, b, _| a & sign | b & !sign)),
        _ => {
            let (wants_least, keeps_nan) = (it.name == "min", it.has("NaN"));
            (
                2,
                Box::new(move |a, b, _| match (format.widen(a), format.widen(b)) {
                    (x, y)
                        if x.is_nan() && y.is_nan() || keeps_nan && (x.is_nan() || y.is_nan()) =>
                    {
                        format.nan()
                    }
                    (x, y)
                        if y.is_nan() || !x.is_nan() && x.total_cmp(&y).is_lt() == wants_least =>
                    {
                        a
                    }
                    _ => b,
                }),
            )
        }
    })
}
