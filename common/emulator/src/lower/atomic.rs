//! Atomic updates and fences.

use super::{
    decoder::{Decoded, Decoder},
    transfer::scope,
};
use crate::{
    code::{Action, Source, Target, window},
    ptx::{Class, Space, Type},
    run::{Access, each_lane},
    softfloat::NEAREST,
};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst, fence};

pub const OPCODES: &[&str] = &["atom", "red", "fence", "membar"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    let ordering = it.one_of(&["relaxed", "acquire", "release", "acq_rel", "sc"]);
    let scope = scope(it);
    if matches!(it.name, "fence" | "membar") {
        it.one_of(&["gl", "mbarrier_init"]);
        it.operands::<0>()?;
        // The TMA and `wgmma` see the same memory as the threads here.
        if it.has("proxy") {
            it.require_one_of(&["async"])?;
            it.space();
            return Ok(Action::Run(Box::new(|_| Ok(()))));
        }
        return Ok(Action::Run(Box::new(move |lanes| {
            fence(SeqCst);
            lanes.threads.has_polled = true; // in a loop, it is there to see another's write
            lanes.observe_fence(scope);
            Ok(())
        })));
    }

    let ([ty], space) = (it.types()?, it.space());
    if !matches!(space, Space::Generic | Space::Global | Space::Shared) {
        return Err("only global and shared memory have atomics".into());
    }
    it.has("noftz");
    let operation =
        it.require_one_of(&["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"])?;
    let (target, operands) = match &it.instruction.operands[..] {
        [target, rest @ ..] if it.name == "atom" => (it.target(target, ty)?, rest),
        all => (Target::Nowhere, all),
    };
    let (address, operand, swap) = match operands {
        [address, operand] if operation != "cas" => (address, operand, (Source::Constant(0), ty)),
        [address, operand, swap] if operation == "cas" => (address, operand, it.input(swap, ty)?),
        _ => return Err("it has the wrong number of operands".into()),
    };
    if ty.bits < 16 || ty.format().is_some() && operation != "add" {
        return Err("it does not take this type".into());
    }
    let (address, operand) = (it.address(address, space)?, it.input(operand, ty)?);
    let access = Access {
        bytes: ty.bytes(),
        reads: true,
        writes: true,
        is_atomic: true,
        acquires: matches!(ordering, Some("acquire" | "acq_rel")),
        releases: matches!(ordering, Some("release" | "acq_rel")),
        scope,
    };

    Ok(Action::Run(Box::new(move |lanes| {
        let _turn = lanes.take_turn(address, access);
        let (places, addresses) = (lanes.locate(address, access)?, lanes.addresses(address));
        let (operands, swaps, mut olds) = (lanes.read(operand), lanes.read(swap), [0; 32]);
        for lane in each_lane(lanes.mask) {
            let is_shared = window::of(addresses[lane]) == window::SHARED;
            let new = |old| {
                ty.extend(combine(
                    operation,
                    ty,
                    is_shared,
                    ty.extend(old),
                    operands[lane],
                    swaps[lane],
                ))
            };
            // SAFETY: the place has been checked.
            olds[lane] = ty.extend(unsafe { update(places[lane], ty.bytes(), new) });
            // An update that changes nothing is a look: a lock that is held, or an add of zero.
            lanes.threads.has_polled |= new(olds[lane]) == olds[lane];
        }
        lanes.observe_atomic_read(&addresses, access);
        lanes.write(target, &olds);
        Ok(())
    })))
}

pub fn combine(
    operation: &str,
    ty: Type,
    keeps_subnormals: bool,
    old: u64,
    operand: u64,
    swap: u64,
) -> u64 {
    match (operation, ty.class) {
        // An atomic in global memory flushes `f32` subnormals. One in shared memory does not, nor does the TMA.
        (_, Class::Float(format)) if ty == Type::F32 && !keeps_subnormals => {
            format.flush(format.add(NEAREST, format.flush(old), format.flush(operand)))
        }
        (_, Class::Float(format)) => format.add(NEAREST, old, operand),
        (_, Class::Pair(format)) => {
            format.add(NEAREST, old >> 16, operand >> 16) << 16
                | format.add(NEAREST, old & 0xffff, operand & 0xffff)
        }
        ("add", _) => old.wrapping_add(operand),
        ("min", _) => ty.integer(old).min(ty.integer(operand)) as u64,
        ("max", _) => ty.integer(old).max(ty.integer(operand)) as u64,
        ("inc", _) if old >= operand => 0,
        ("inc", _) => old + 1,
        ("dec", _) if old == 0 || old > operand => operand,
        ("dec", _) => old - 1,
        ("and", _) => old & operand,
        ("or", _) => old | operand,
        ("xor", _) => old ^ operand,
        ("cas", _) if old == operand => swap,
        ("cas", _) => old,
        _ => operand,
    }
}

/// Replaces a value with `new` of it, and returns the old one.
///
/// # Safety
/// `place` must be valid and aligned for `bytes`, which is 2, 4 or 8.
pub unsafe fn update(place: *mut u8, bytes: u32, new: impl Fn(u64) -> u64) -> u64 {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            2 => AtomicU16::from_ptr(place.cast())
                .update(SeqCst, SeqCst, |old| new(old.into()) as u16)
                .into(),
            4 => AtomicU32::from_ptr(place.cast())
                .update(SeqCst, SeqCst, |old| new(old.into()) as u32)
                .into(),
            _ => AtomicU64::from_ptr(place.cast()).update(SeqCst, SeqCst, new),
        }
    }
}
