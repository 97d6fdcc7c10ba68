//! Comparisons and selections.

use super::decoder::{Decoded, Decoder, each_thread};
use crate::{
    code::Action,
    ptx::{Class, Type},
    softfloat::NEAREST,
};
use std::cmp::Ordering;

pub const OPCODES: &[&str] = &["setp", "set", "selp", "slct", "testp"];

/// For which outcomes a comparison holds: less, equal, greater and unordered, as four bits.
pub fn relation(name: &str) -> Option<u8> {
    const NAMES: [&str; 14] = [
        "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu",
    ];
    let name = [("lo", "lt"), ("ls", "le"), ("hi", "gt"), ("hs", "ge")]
        .iter()
        .find(|it| it.0 == name)
        .map_or(name, |it| it.1);
    NAMES.iter().position(|known| *known == name).map(|index| index as u8 + 1)
}

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    match it.name {
        "selp" => {
            let [ty] = it.types()?;
            it.compute(
                ty,
                &[ty, ty, Type::PREDICATE],
                |[a, b, pick, _]| if pick != 0 { a } else { b },
            )
        }
        "slct" => {
            let ([ty, tested], flushes) = (it.types()?, it.has("ftz"));
            it.compute(ty, &[ty, ty, tested], move |[a, b, c, _]| {
                if order(tested, flushes, c, 0).is_some_and(Ordering::is_ge) { a } else { b }
            })
        }
        "testp" => {
            let [ty] = it.types()?;
            let format = ty.format().ok_or("it needs a floating-point type")?;
            let test = it.require_one_of(&[
                "finite",
                "infinite",
                "number",
                "notanumber",
                "normal",
                "subnormal",
            ])?;
            it.compute(Type::PREDICATE, &[ty], move |[a, ..]| {
                let (value, is_subnormal) = (format.widen(a), format.is_subnormal(a));
                u64::from(match test {
                    "finite" => value.is_finite(),
                    "infinite" => value.is_infinite(),
                    "number" => !value.is_nan(),
                    "notanumber" => value.is_nan(),
                    "normal" => value.is_finite() && !is_subnormal, // PTX counts zero as normal
                    _ => is_subnormal,
                })
            })
        }
        _ => comparison(it),
    }
}

fn order(ty: Type, flushes: bool, a: u64, b: u64) -> Option<Ordering> {
    let Some(format) = ty.format() else { return Some(ty.integer(a).cmp(&ty.integer(b))) };
    let value = |bits| format.widen(if flushes { format.flush(bits) } else { bits });
    value(a).partial_cmp(&value(b))
}

/// `setp` and `set`: a comparison, perhaps joined with a predicate.
fn comparison(it: &mut Decoder) -> Decoded<Action> {
    let [result, ty] =
        if it.name == "set" { it.types()? } else { [Type::PREDICATE, it.types::<1>()?[0]] };
    let (relation, flushes) =
        (it.take_with(relation).ok_or("it needs a comparison")?, it.has("ftz"));
    let joiner = it.one_of(&["and", "or", "xor"]);
    let (target, inputs) =
        it.shape(&[ty, ty, Type::PREDICATE][..2 + usize::from(joiner.is_some())])?;
    let is_pair = matches!(ty.class, Class::Pair(_));

    // A second predicate gets the opposite result or, for a pair, that of the upper halves.
    let outcomes = move |[a, b, c, _]: [u64; 4]| {
        let holds =
            |a, b| relation >> order(ty, flushes, a, b).map_or(3, |it| it as i8 + 1) & 1 != 0;
        let both = if is_pair {
            [holds(a & 0xffff, b & 0xffff), holds(a >> 16, b >> 16)]
        } else {
            [holds(a, b), !holds(a, b)]
        };
        both.map(|holds| match joiner {
            Some("and") => holds && c != 0,
            Some("or") => holds || c != 0,
            _ => holds != (c != 0),
        })
    };
    let [first, second] = it.target_pair(target, result)?;
    let bits = if is_pair { result.bits.div_ceil(2) } else { result.bits };
    let yes = u128::from(
        result.format().map_or(u64::MAX >> (64 - bits), |format| format.narrow(NEAREST, 1.0)),
    );
    Ok(each_thread(
        vec![(first, result, 0), (second, Type::PREDICATE, bits)],
        inputs,
        Box::new(move |values| {
            let [low, high] = outcomes(values).map(|holds| if holds { yes } else { 0 });
            high << bits | low
        }),
    ))
}
