//! Branches, calls and barriers.

use super::decoder::{Decoded, Decoder};
use crate::{
    code::{Action, Barrier, Call, Collective, Reduction, Source},
    ptx::{Operand, Type},
};

pub const OPCODES: &[&str] =
    &["bra", "brx", "call", "ret", "exit", "trap", "bar", "barrier", "nanosleep", "pmevent"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    it.has("uni");
    match it.name {
        "bra" => match it.labels(&it.operands::<1>()?[0])?[..] {
            [target] => Ok(Action::Branch(target)),
            _ => Err("it needs one label".into()),
        },
        "brx" => {
            it.require_one_of(&["idx"])?;
            let [index, targets] = it.operands()?;
            Ok(Action::Switch(it.source(index, Type::U32)?, it.labels(targets)?))
        }
        "call" => call(it),
        "ret" => it.operands::<0>().map(|_| Action::Return),
        "exit" => it.operands::<0>().map(|_| Action::Exit),
        "trap" => it.operands::<0>().map(|_| Action::Trap),
        "bar" | "barrier" => barrier(it),
        // There is no profiler to signal. A thread that sleeps is waiting for another.
        name => {
            it.source(&it.operands::<1>()?[0], Type::U32)?;
            let is_waiting = name == "nanosleep";
            Ok(Action::Run(Box::new(move |lanes| {
                lanes.threads.has_polled |= is_waiting;
                Ok(())
            })))
        }
    }
}

/// `call (results), callee, (arguments), prototype`, where all but the callee may be missing.
fn call(it: &Decoder) -> Decoded<Action> {
    let (results, callee, rest) = match &it.instruction.operands[..] {
        [Operand::List(results), callee, rest @ ..] => (&results[..], callee, rest),
        [callee, rest @ ..] => (&[][..], callee, rest),
        [] => return Err("it needs a function".into()),
    };
    let arguments = if let [Operand::List(arguments), ..] = rest { &arguments[..] } else { &[] };
    let places =
        |list: &[_]| list.iter().map(|operand| it.parameter(operand)).collect::<Decoded<_>>();
    let callee = it.source(callee, Type::U64)?;
    Ok(Action::Call(Box::new(Call {
        callee,
        arguments: places(arguments)?,
        results: places(results)?,
    })))
}

fn barrier(it: &mut Decoder) -> Decoded<Action> {
    if it.has("cluster") {
        return super::cluster::barrier(it);
    }
    it.has("cta");
    let is_aligned = it.has("aligned") || it.name == "bar";
    let kind = it.require_one_of(&["sync", "arrive", "red"])?;
    if it.has("warp") {
        return Ok(Action::Collective(Box::new(Collective {
            opcode: "bar.warp.sync".into(),
            members: it.source(&it.operands::<1>()?[0], Type::U32)?,
            offer: (Source::Constant(0), Type::U32),
            finish: Box::new(|lanes| {
                lanes.observe_warp_barrier();
                Ok(())
            }),
        })));
    }

    let (reduction, operands) = match &it.instruction.operands[..] {
        [target, middle @ .., vote] if kind == "red" => {
            let result: fn(u32, u32) -> u32 = match it.require_one_of(&["popc", "and", "or"])? {
                "popc" => |yes, _| yes,
                "and" => |yes, all| (yes == all).into(),
                _ => |yes, _| (yes > 0).into(),
            };
            let (target, vote) =
                (it.target(target, it.types::<1>()?[0])?, it.source(vote, Type::PREDICATE)?);
            (Some(Reduction { vote, target, result }), middle)
        }
        all => (None, all),
    };
    let (number, threads) = match operands {
        [number] if kind == "sync" || reduction.is_some() => (number, None),
        [number, threads] => (number, Some(it.source(threads, Type::U32)?)),
        _ => return Err("it has the wrong number of operands".into()),
    };
    let (number, waits) = (it.source(number, Type::U32)?, kind != "arrive");
    Ok(Action::Barrier(Box::new(Barrier { number, threads, waits, is_aligned, reduction })))
}
