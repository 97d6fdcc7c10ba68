//! Finds the scalar accesses to shared memory that ptxas would merge into one vector access.
//!
//! It merges neighbouring words off one register, in straight-line code, if it can prove their alignment.
//! Here the addresses that the warp really has stand in for that proof.

use crate::{
    code::{Action, Flow, Op, Slot},
    ptx::{Function, Instruction, Operand},
    run::each_lane,
};
use std::collections::{HashMap, HashSet};

const VECTOR_BYTES: u32 = 16;

/// Which of an access's neighbours are made along with it: bit 3 is itself, and bit 4 the next element.
#[derive(Clone, Copy, Default)]
pub struct Neighbours(u8);

impl Neighbours {
    /// How wide the access at these addresses becomes, or `None` if an earlier element's takes it along.
    pub fn widen(self, addresses: &[u64; 32], mask: u32, bytes: u32) -> Option<u32> {
        // Its own bit says nothing.
        if self.0 & !(1 << 3) == 0 {
            return Some(bytes);
        }
        let first = addresses[mask.trailing_zeros() as usize % 32];
        let differing = match mask {
            u32::MAX => addresses.iter().fold(0, |bits, address| bits | address ^ first),
            _ => each_lane(mask).fold(0, |bits, lane| bits | addresses[lane] ^ first),
        };
        for wide in [VECTOR_BYTES, VECTOR_BYTES / 2].into_iter().filter(|&wide| wide > bytes) {
            let element = (first as u32 & (wide - 1)) >> bytes.ilog2();
            let needed = ((1 << (wide >> bytes.ilog2())) - 1) << (3 - element);
            if self.0 & needed == needed && differing as u32 & (wide - 1) == 0 {
                return (element == 0).then_some(wide);
            }
        }
        Some(bytes)
    }
}

/// Accesses that may merge with each other.
#[derive(PartialEq, Eq, Hash)]
struct Family<'a> {
    base: &'a str,
    bytes: u64,
    is_store: bool,
}

/// A plain access to shared memory of one word or two, and its offset.
fn candidate<'a>(instruction: &Instruction<'a>) -> Option<(Family<'a>, u64)> {
    let (kind, rest) = instruction.opcode.split_at_checked(2)?;
    let ty = rest.strip_prefix(".shared.").filter(|_| ["ld", "st"].contains(&kind))?;
    let bytes = ty.get(1..)?.parse::<u64>().ok().filter(|bits| [32, 64].contains(bits))? / 8;
    let is_store = kind == "st";
    let Operand::Address(address) = instruction.operands.get(usize::from(!is_store))? else {
        return None;
    };
    let &Operand::Name(base, offset) = &**address else { return None };
    instruction.guard.is_none().then_some((Family { base, bytes, is_store }, offset))
}

/// For each of a function's instructions, which became `ops` and `flows` from index `start` on.
pub fn neighbours(function: &Function, start: u32, ops: &[Op], flows: &[Flow]) -> Vec<Neighbours> {
    let target =
        |op: &Op| if let Action::Branch(to) = op.action { to.checked_sub(start) } else { None };
    let targets: HashSet<u32> = ops.iter().filter_map(target).collect();
    let mut found = vec![Neighbours::default(); ops.len()];
    let mut open: HashMap<Family, Members> = HashMap::new();
    let mut close = |open: &mut HashMap<Family, Members>,
                     ends: &dyn Fn(&Family, &Members) -> bool| {
        for (family, members) in open.extract_if(|family, members| ends(family, members)) {
            let offsets: HashSet<u64> =
                members.accesses.iter().map(|(_, offset)| *offset).collect();
            for (index, offset) in members.accesses {
                let at = |bit: u8| {
                    offset.wrapping_add(u64::from(bit).wrapping_sub(3).wrapping_mul(family.bytes))
                };
                found[index] = Neighbours(
                    (0..7).filter(|&bit| offsets.contains(&at(bit))).map(|bit| 1 << bit).sum(),
                );
            }
        }
    };
    for (index, instruction) in function.instructions.iter().enumerate() {
        let (Flow { reads, writes, .. }, access) = (&flows[index], candidate(instruction));
        if open.is_empty() && access.is_none() {
            continue;
        }
        let is_plain =
            matches!(ops[index].action, Action::Run(_)) && !targets.contains(&(index as u32));
        let touches = |kinds: &[&str]| {
            kinds.iter().any(|kind| instruction.opcode.starts_with(kind))
                && ![".global", ".local", ".param", ".const"]
                    .iter()
                    .any(|it| instruction.opcode.contains(it))
        };
        let (stores, loads) =
            (touches(&["st.", "atom.", "red.", "cp.", "fence", "membar"]), touches(&["ld"]));
        // A load cannot move past a store, nor a store past any other access.
        close(&mut open, &|family, _| {
            let is_own = access.as_ref().is_some_and(|(own, _)| own == family);
            !is_plain || !is_own && (stores || loads && family.is_store)
        });
        if let Some((family, offset)) = access {
            let members = open.entry(family).or_default();
            members.accesses.push((index, offset));
            members.base = reads.first().and_then(|it| it.slot());
        }
        close(&mut open, &|_, members| members.base.is_some_and(|base| writes.contains(&base)));
    }
    close(&mut open, &|_, _| true);
    found
}

#[derive(Default)]
struct Members {
    /// Each one's instruction and offset.
    accesses: Vec<(usize, u64)>,
    /// The register whose next write ends the family.
    base: Option<Slot>,
}
