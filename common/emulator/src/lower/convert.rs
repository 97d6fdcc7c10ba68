//! `cvt`: conversions between all the number types.

use super::{
    decoder::{Decoded, Decoder},
    float::Finish,
};
use crate::{
    code::Action,
    ptx::{Class, Type},
    softfloat::{Format, NEAREST, Round},
};

pub const OPCODES: &[&str] = &["cvt"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    let [to, from] = it.types()?;
    let (round, to_whole) = (it.rounding("").unwrap_or(NEAREST), it.rounding("i"));
    match (to.class, from.class) {
        (Class::Predicate, _) | (_, Class::Predicate | Class::Pair(_)) => {
            Err("it does not take these types".into())
        }
        (Class::Float(format) | Class::Pair(format), Class::Float(source)) => {
            let finish = Finish::take(it);
            // `.ftz` is about `f32` values only, and does nothing on the way to a narrower type.
            let only = |applies: bool| Finish { flushes: finish.flushes && applies, ..finish };
            let before =
                only(source == Format::Single && matches!(format, Format::Single | Format::Double));
            let after = only(format == Format::Single);
            let convert = move |bits| {
                let value = source.widen(before.input(source, bits));
                let value = to_whole.map_or(value, |round| whole(round, value));
                let doubled = || format.narrow(round, 2.0 * value);
                after.clamped(format, after.flushed(format, format.narrow(round, value), doubled))
            };
            match to.class {
                Class::Pair(_) => it.compute(to, &[from; 2], move |[high, low, ..]| {
                    convert(high) << 16 | convert(low)
                }),
                _ => it.compute(to, &[from], move |[a, ..]| convert(a)),
            }
        }
        (Class::Pair(_), _) => Err("it does not take these types".into()),
        (Class::Float(format), _) => {
            let finish = Finish::take(it);
            it.compute(to, &[from], move |[a, ..]| {
                finish.clamped(format, format.of_integer(round, from.integer(a)))
            })
        }
        (_, Class::Float(source)) => {
            let round = to_whole.ok_or("it needs an integer rounding, such as .rzi")?;
            let finish = Finish::take(it); // the result saturates with or without `.sat`
            let of_nan = if from == Type::F64 || to.bits == 64 { 1 << (to.bits - 1) } else { 0 };
            it.compute(to, &[from], move |[a, ..]| match source.widen(finish.input(source, a)) {
                value if value.is_nan() => of_nan,
                value => to.saturate(whole(round, value) as i128) as u64,
            })
        }
        _ if it.has("sat") => {
            it.compute(to, &[from], move |[a, ..]| to.saturate(from.integer(a)) as u64)
        }
        _ => it.compute(to, &[from], |[a, ..]| a),
    }
}

fn whole(round: Round, value: f64) -> f64 {
    match round {
        Round::TowardZero => value.trunc(),
        Round::TowardNegative => value.floor(),
        Round::TowardPositive => value.ceil(),
        Round::NearestTiesToEven | Round::NearestTiesToAway => value.round_ties_even(),
    }
}
