//! The commonest instructions again, written so that the compiler vectorises them over the lanes.
//!
//! They compute all 32 lanes and keep the active ones. The conformance test covers these forms and,
//! through the narrow types and the other modifiers, the general ones.

use super::{compare::relation, decoder::Decoder};
use crate::{
    code::{Effect, Source, Target},
    fault::Step,
    ptx::Type,
    run::{Lane, Lanes, per_lane},
};

/// Compiles an `#[inline(always)]` effect for the CPU's vector units, or gives it back if it has none.
pub fn accelerated<F: Fn(&mut Lanes) -> Step + Send + Sync + 'static>(
    effect: F,
) -> Result<Effect, F> {
    #[cfg(target_arch = "x86_64")]
    {
        // A closure has the features of the function that it is written in.
        #[target_feature(enable = "avx2,fma,bmi1")]
        #[allow(clippy::redundant_closure)]
        fn with_avx2(effect: impl Fn(&mut Lanes) -> Step + Send + Sync + 'static) -> Effect {
            Box::new(move |lanes| effect(lanes))
        }
        if !(is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1"))
        {
            return Err(effect);
        }
        // SAFETY: the CPU has these features.
        Ok(unsafe { with_avx2(effect) })
    }
    #[cfg(not(target_arch = "x86_64"))]
    Ok(Box::new(effect))
}

/// The fast form of an instruction that has already been checked, if there is one.
pub fn lower(it: &Decoder) -> Option<Effect> {
    let opcode = it.instruction.opcode;
    if let ["setp", comparison, ty] = opcode.split('.').collect::<Vec<_>>()[..] {
        let relation = relation(comparison)?;
        return match ty {
            "u32" | "b32" => compare::<u32>(it, relation),
            "s32" => compare::<i32>(it, relation),
            "f32" => compare::<f32>(it, relation),
            "u64" | "b64" => compare::<u64>(it, relation),
            "s64" => compare::<i64>(it, relation),
            _ => None,
        };
    }
    match opcode {
        "mov.b32" | "mov.u32" | "mov.s32" | "mov.f32" | "cvt.u32.u64" => map(it, |[a]: [u32; 1]| a),
        "mov.b64" | "mov.u64" | "mov.s64" | "mov.f64" | "cvta.to.global.u64"
        | "cvta.global.u64" => map(it, |[a]: [u64; 1]| a),
        "cvt.u64.u32" => map(it, |[a]: [u32; 1]| u64::from(a)),
        "cvt.s64.s32" => map(it, |[a]: [i32; 1]| i64::from(a)),
        "selp.b32" | "selp.u32" | "selp.s32" | "selp.f32" => select::<u32>(it),
        "selp.b64" | "selp.u64" | "selp.s64" | "selp.f64" => select::<u64>(it),
        "and.pred" => logic(it, |a, b| a & b),
        "or.pred" => logic(it, |a, b| a | b),
        "xor.pred" => logic(it, |a, b| a ^ b),

        "add.s32" | "add.u32" => map(it, |[a, b]: [u32; 2]| a.wrapping_add(b)),
        "sub.s32" | "sub.u32" => map(it, |[a, b]: [u32; 2]| a.wrapping_sub(b)),
        "mul.lo.s32" => map(it, |[a, b]: [u32; 2]| a.wrapping_mul(b)),
        "mad.lo.s32" => map(it, |[a, b, c]: [u32; 3]| a.wrapping_mul(b).wrapping_add(c)),
        "mul.wide.u32" => map(it, |[a, b]: [u32; 2]| u64::from(a) * u64::from(b)),
        "mul.wide.s32" => map(it, |[a, b]: [i32; 2]| i64::from(a) * i64::from(b)),
        "and.b32" => map(it, |[a, b]: [u32; 2]| a & b),
        "or.b32" => map(it, |[a, b]: [u32; 2]| a | b),
        "xor.b32" => map(it, |[a, b]: [u32; 2]| a ^ b),
        "shl.b32" => map(it, |[a, by]: [u32; 2]| a.unbounded_shl(by)),
        "shr.u32" => map(it, |[a, by]: [u32; 2]| a.unbounded_shr(by)),

        "add.s64" | "add.u64" => map(it, |[a, b]: [u64; 2]| a.wrapping_add(b)),
        "sub.s64" | "sub.u64" => map(it, |[a, b]: [u64; 2]| a.wrapping_sub(b)),
        "mul.lo.s64" => map(it, |[a, b]: [u64; 2]| a.wrapping_mul(b)),
        "mad.lo.s64" => map(it, |[a, b, c]: [u64; 3]| a.wrapping_mul(b).wrapping_add(c)),
        "and.b64" => map(it, |[a, b]: [u64; 2]| a & b),
        "or.b64" => map(it, |[a, b]: [u64; 2]| a | b),
        "xor.b64" => map(it, |[a, b]: [u64; 2]| a ^ b),
        "shl.b64" => map(it, |[a, by]: [u64; 2]| a.unbounded_shl(by as u32)),
        "shr.u64" => map(it, |[a, by]: [u64; 2]| a.unbounded_shr(by as u32)),

        "add.rn.f32" | "add.f32" => map(it, |[a, b]: [f32; 2]| a + b),
        "sub.rn.f32" | "sub.f32" => map(it, |[a, b]: [f32; 2]| a - b),
        "mul.rn.f32" | "mul.f32" => map(it, |[a, b]: [f32; 2]| a * b),
        "fma.rn.f32" => map(it, |[a, b, c]: [f32; 3]| a.mul_add(b, c)),
        "add.rn.f64" | "add.f64" => map(it, |[a, b]: [f64; 2]| a + b),
        "sub.rn.f64" | "sub.f64" => map(it, |[a, b]: [f64; 2]| a - b),
        "mul.rn.f64" | "mul.f64" => map(it, |[a, b]: [f64; 2]| a * b),
        "fma.rn.f64" => map(it, |[a, b, c]: [f64; 3]| a.mul_add(b, c)),
        _ => None,
    }
}

/// The `N` operands after the first.
fn sources<const N: usize>(it: &Decoder) -> Option<[Source; N]> {
    let ty = *it.types.last()?;
    // Neither a shift's count nor a predicate has the instruction's type.
    let source = |operand| {
        [ty, Type::U32, Type::PREDICATE].into_iter().find_map(|ty| it.source(operand, ty).ok())
    };
    it.instruction.operands[1..].iter().map(source).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The first operand, if it is a register that is exactly as wide as `T`.
fn register<T: Lane>(it: &Decoder) -> Option<u32> {
    match (it.target(&it.instruction.operands[0], Type::U32).ok()?, T::IS_WIDE) {
        (Target::Narrow(index), false) | (Target::Wide(index), true) => Some(index),
        _ => None,
    }
}

fn predicate(it: &Decoder) -> Option<u32> {
    let target = it.target(&it.instruction.operands[0], Type::PREDICATE).ok()?;
    if let Target::Predicate(index) = target { Some(index) } else { None }
}

fn map<T: Lane, R: Lane, const N: usize>(
    it: &Decoder,
    f: impl Fn([T; N]) -> R + Send + Sync + 'static,
) -> Option<Effect> {
    let (target, sources) = (register::<R>(it)?, sources::<N>(it)?);
    accelerated(
        #[inline(always)]
        move |lanes| {
            let get =
                |i: usize| if i < N { lanes.get::<T>(sources[i]) } else { [T::default(); 32] };
            let (a, b, c) = (get(0), get(1), get(2));
            lanes.set(
                target,
                per_lane(|lane| f(std::array::from_fn(|i| [a[lane], b[lane], c[lane]][i]))),
            );
            Ok(())
        },
    )
    .ok()
}

fn select<T: Lane>(it: &Decoder) -> Option<Effect> {
    let (target, [a, b, Source::Predicate(pick)]) = (register::<T>(it)?, sources(it)?) else {
        return None;
    };
    accelerated(
        #[inline(always)]
        move |lanes| {
            let (a, b, picks) = (lanes.get::<T>(a), lanes.get::<T>(b), lanes.predicate(pick));
            lanes.set(
                target,
                per_lane(|lane| if picks & 1 << lane != 0 { a[lane] } else { b[lane] }),
            );
            Ok(())
        },
    )
    .ok()
}

fn compare<T: Lane + PartialOrd>(it: &Decoder, relation: u8) -> Option<Effect> {
    let (target, [a, b]) = (predicate(it)?, sources(it)?);
    let [if_less, if_equal, if_greater, if_unordered] =
        [1, 2, 4, 8].map(|bit| if relation & bit != 0 { u32::MAX } else { 0 });
    accelerated(
        #[inline(always)]
        move |lanes| {
            let (a, b) = (lanes.get::<T>(a), lanes.get::<T>(b));
            let (mut less, mut equal, mut greater) = (0, 0, 0);
            for lane in 0..32 {
                less |= u32::from(a[lane] < b[lane]) << lane;
                equal |= u32::from(a[lane] == b[lane]) << lane;
                greater |= u32::from(a[lane] > b[lane]) << lane;
            }
            let ordered = less & if_less | equal & if_equal | greater & if_greater;
            lanes.set_predicate(target, ordered | !(less | equal | greater) & if_unordered);
            Ok(())
        },
    )
    .ok()
}

/// A predicate is a bit for each lane, so one operation does the warp.
fn logic(it: &Decoder, f: fn(u32, u32) -> u32) -> Option<Effect> {
    let (target, [Source::Predicate(a), Source::Predicate(b)]) = (predicate(it)?, sources(it)?)
    else {
        return None;
    };
    Some(Box::new(move |lanes| {
        lanes.set_predicate(target, f(lanes.predicate(a), lanes.predicate(b)));
        Ok(())
    }))
}
