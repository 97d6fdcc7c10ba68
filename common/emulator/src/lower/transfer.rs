//! Loads and stores.
//!
//! Blocks run on several threads and a faulty kernel may race, so the host's accesses are atomic.

use super::{
    decoder::{Decoded, Decoder},
    fast::accelerated,
};
use crate::{
    code::{Action, Address, Effect, Source, Target},
    fault::Step,
    ptx::{Operand, Space, Type},
    run::{Access, Lanes, Scope, each_lane, per_lane},
};
use std::sync::atomic::{
    AtomicU8, AtomicU16, AtomicU32, AtomicU64,
    Ordering::{Acquire, Release},
};

pub const OPCODES: &[&str] = &["ld", "ldu", "st", "prefetch"];

pub fn scope(it: &mut Decoder) -> Scope {
    if it.one_of(&["cta", "cluster", "gpu", "sys"]) == Some("cta") {
        Scope::Block
    } else {
        Scope::Device
    }
}

/// # Safety
/// `place` must be valid and aligned for `bytes`, which is 1, 2, 4 or 8.
#[inline(always)]
pub unsafe fn load(place: *mut u8, bytes: u32) -> u64 {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            1 => AtomicU8::from_ptr(place).load(Acquire).into(),
            2 => AtomicU16::from_ptr(place.cast()).load(Acquire).into(),
            4 => AtomicU32::from_ptr(place.cast()).load(Acquire).into(),
            _ => AtomicU64::from_ptr(place.cast()).load(Acquire),
        }
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
pub unsafe fn store(place: *mut u8, bytes: u32, value: u64) {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            1 => AtomicU8::from_ptr(place).store(value as u8, Release),
            2 => AtomicU16::from_ptr(place.cast()).store(value as u16, Release),
            4 => AtomicU32::from_ptr(place.cast()).store(value as u32, Release),
            _ => AtomicU64::from_ptr(place.cast()).store(value, Release),
        }
    }
}

/// One load or store, of one value or of a vector.
struct Transfer<T> {
    address: Address,
    access: Access,
    ty: Type,
    registers: Vec<T>,
}

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    let space = it.space();
    // There are no caches here, so the hints about them mean nothing.
    while it.one_of(&["nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "weak", "L1", "L2"]).is_some()
        || it
            .take_with(|hint| (hint.starts_with("L1::") || hint.starts_with("L2::")).then_some(()))
            .is_some()
    {}
    if it.name == "prefetch" {
        it.has("tensormap");
        it.address(&it.operands::<1>()?[0], space)?;
        return Ok(Action::Run(Box::new(|_| Ok(()))));
    }

    let ordering = it.one_of(&["volatile", "relaxed", "acquire", "release"]);
    let scope = scope(it);
    let count = it.one_of(&["v2", "v4"]).map_or(1, |vector| if vector == "v2" { 2 } else { 4 });
    let ([ty], [first, second], is_store) = (it.types()?, it.operands()?, it.name == "st");
    let (address, values) = if is_store { (first, second) } else { (second, first) };
    let values =
        if let Operand::Vector(parts) = values { &parts[..] } else { std::slice::from_ref(values) };
    let access = Access {
        bytes: count * ty.bytes(),
        reads: !is_store,
        writes: is_store,
        is_atomic: ordering.is_some(),
        acquires: ordering == Some("acquire"),
        releases: ordering == Some("release"),
        scope,
    };
    if values.len() != count as usize || !(1..=16).contains(&access.bytes) {
        return Err("the vector has the wrong length".into());
    }
    let address = it.address(address, space)?;

    let is_words = address.space == Space::Shared && ty.bits == 32 && ordering.is_none();

    Ok(Action::Run(if is_store {
        let sources: Vec<_> =
            values.iter().map(|value| it.source(value, ty)).collect::<Decoded<_>>()?;
        let transfer = Transfer { address, access, ty, registers: sources.clone() };
        let general = either_speed(
            #[inline(always)]
            move |lanes| transfer.store(lanes),
        );
        if is_words { store_words(address, access, sources, general) } else { general }
    } else {
        let targets: Vec<_> =
            values.iter().map(|value| it.target(value, ty)).collect::<Decoded<_>>()?;
        let narrow =
            |target: &Target| if let Target::Narrow(index) = target { Some(*index) } else { None };
        let registers = targets.iter().map(narrow).collect::<Option<Vec<_>>>().filter(|_| is_words);
        let transfer = Transfer { address, access, ty, registers: targets };
        let general = either_speed(
            #[inline(always)]
            move |lanes| transfer.load(lanes),
        );
        match registers.as_deref() {
            Some(&[a]) => load_words(address, access, [a], general),
            Some(&[a, b]) => load_words(address, access, [a, b], general),
            Some(&[a, b, c, d]) => load_words(address, access, [a, b, c, d], general),
            _ => general,
        }
    }))
}

/// With the number of words as a constant, since no instruction is commoner in a tiled kernel.
fn load_words<const N: usize>(
    address: Address,
    access: Access,
    registers: [u32; N],
    general: Effect,
) -> Effect {
    either_speed(
        #[inline(always)]
        move |lanes| {
            let Some(words) = lanes.shared_words(address, 4 * N as u32) else {
                return general(lanes);
            };
            lanes.observe_access(address, access)?;
            lanes.load_words(words, &registers);
            Ok(())
        },
    )
}

fn store_words(address: Address, access: Access, sources: Vec<Source>, general: Effect) -> Effect {
    either_speed(
        #[inline(always)]
        move |lanes| {
            let Some(words) = lanes.shared_words(address, access.bytes) else {
                return general(lanes);
            };
            lanes.observe_access(address, access)?;
            lanes.store_words(words, &sources);
            Ok(())
        },
    )
}

fn either_speed(effect: impl Fn(&mut Lanes) -> Step + Send + Sync + 'static) -> Effect {
    accelerated(effect).unwrap_or_else(|effect| Box::new(effect))
}

impl Transfer<Target> {
    #[inline(always)]
    fn load(&self, lanes: &mut Lanes) -> Step {
        let _turn = lanes.take_turn(self.address, self.access);
        let (places, bytes) = (lanes.locate(self.address, self.access)?, self.ty.bytes());
        lanes.threads.has_polled |= self.access.is_atomic && self.address.space != Space::Local;
        // The load may overwrite the register with its address.
        let is_acquiring = self.access.is_atomic && lanes.block.is_observed;
        let addresses = is_acquiring.then(|| lanes.addresses(self.address));
        for (element, &target) in self.registers.iter().enumerate() {
            // SAFETY: every lane's place has been checked for the whole vector.
            let value = |lane: usize, bytes: u32| unsafe {
                load(places[lane].add(element * bytes as usize), bytes)
            };
            match (target, bytes) {
                (Target::Narrow(index), 4) => {
                    lanes.set(index, per_lane(|lane| value(lane, 4) as u32))
                }
                (Target::Wide(index), 8) => lanes.set(index, per_lane(|lane| value(lane, 8))),
                _ => lanes.write(target, &per_lane(|lane| self.ty.extend(value(lane, bytes)))),
            }
        }
        if let Some(addresses) = &addresses {
            lanes.observe_atomic_read(addresses, self.access);
        }
        Ok(())
    }
}

impl Transfer<Source> {
    #[inline(always)]
    fn store(&self, lanes: &mut Lanes) -> Step {
        let _turn = lanes.take_turn(self.address, self.access);
        let (places, bytes) = (lanes.locate(self.address, self.access)?, self.ty.bytes());
        for (element, &source) in self.registers.iter().enumerate() {
            let values = lanes.get::<u64>(source);
            for lane in each_lane(lanes.mask) {
                // SAFETY: every lane's place has been checked for the whole vector.
                unsafe { store(places[lane].add(element * bytes as usize), bytes, values[lane]) };
            }
        }
        Ok(())
    }
}
