//! `mbarrier`: a barrier in shared memory, at which a thread arrives now and waits later.

use super::decoder::{Decoded, Decoder};
use crate::{
    code::{Action, Source, Target},
    ptx::{Space, Type},
    run::{Lanes, per_lane},
};

pub const OPCODES: &[&str] = &["mbarrier"];

const OPERATIONS: &[&str] = &["init", "inval", "arrive", "test_wait", "try_wait"];

/// Takes the modifiers that every form has. A relaxed arrival or wait counts as an ordered one.
fn space(it: &mut Decoder) -> Decoded<Space> {
    it.one_of(&["release", "acquire", "relaxed"]);
    it.one_of(&["cta", "cluster"]);
    match (it.space(), it.types()?) {
        (space @ (Space::Generic | Space::Shared), [Type { bits: 64, .. }]) => Ok(space),
        _ => Err("it needs a `.b64` in shared memory".into()),
    }
}

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    let expects = it.has("expect_tx");
    let operation = if expects {
        it.one_of(&["arrive"]).unwrap_or("expect_tx")
    } else {
        it.require_one_of(OPERATIONS)?
    };
    let (space, is_parity) = (space(it)?, operation.ends_with("wait") && it.has("parity"));
    let (number, [zero, one]) =
        (|operand| it.source(operand, Type::U32), [0, 1].map(Source::Constant));
    let arrival = |token, address, bytes, count| {
        let address = it.address(address, space)?;
        Ok(Action::Run(Box::new(move |lanes: &mut Lanes| {
            let tokens = lanes.arrive_at_mbarriers(address, lanes.get(bytes), lanes.get(count))?;
            lanes.write(token, &tokens);
            Ok(())
        })))
    };
    match (operation, &it.instruction.operands[..]) {
        ("init", [address, count]) => {
            let (address, count) = (it.address(address, space)?, number(count)?);
            Ok(Action::Run(Box::new(move |lanes| {
                lanes.init_mbarriers(address, Some(lanes.get(count)))
            })))
        }
        ("inval", [address]) => {
            let address = it.address(address, space)?;
            Ok(Action::Run(Box::new(move |lanes| lanes.init_mbarriers(address, None))))
        }
        ("expect_tx", [address, bytes]) => arrival(Target::Nowhere, address, number(bytes)?, zero),
        ("arrive", [token, address]) if !expects => {
            arrival(it.target(token, Type::U64)?, address, zero, one)
        }
        ("arrive", [token, address, amount]) => {
            let (token, amount) = (it.target(token, Type::U64)?, number(amount)?);
            if expects {
                arrival(token, address, amount, one)
            } else {
                arrival(token, address, zero, amount)
            }
        }
        // The last operand of a `try_wait` says how long it may sleep.
        ("test_wait", [done, address, phase])
        | ("try_wait", [done, address, phase] | [done, address, phase, _]) => {
            let phase = it.source(phase, if is_parity { Type::U32 } else { Type::U64 })?;
            let (done, address) = (it.target(done, Type::PREDICATE)?, it.address(address, space)?);
            let sleeps = operation == "try_wait";
            Ok(Action::Wait(Box::new(move |lanes| {
                let passed = lanes.test_mbarriers(address, lanes.get(phase))?;
                if let left @ 1.. = lanes.mask & !passed {
                    let lane = left.trailing_zeros() as usize;
                    if sleeps && !lanes.is_timed_out() {
                        return lanes.keep_waiting(|lanes| lanes.endless_phase(address, lane));
                    }
                    lanes.threads.has_polled |= !sleeps;
                }
                lanes.write(done, &per_lane(|lane| u64::from(passed >> lane & 1)));
                Ok(true)
            })))
        }
        _ => Err("it has the wrong number of operands".into()),
    }
}

/// `cp.async.mbarrier.arrive`: the phase waits for the thread's copies too, so they land now.
pub fn after_copies(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["arrive"])?;
    let (count, space) = (u32::from(it.has("noinc")), space(it)?);
    let address = it.address(&it.operands::<1>()?[0], space)?;
    Ok(Action::Run(Box::new(move |lanes| {
        lanes.land_copies(|_| usize::MAX)?;
        lanes.arrive_at_mbarriers(address, [0; 32], [count; 32]).map(drop)
    })))
}
