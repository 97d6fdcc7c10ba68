//! The record of one access.

use crate::run::{Access, Scope};

const WRITES: u32 = 1 << 10;
const ATOMIC: u32 = 1 << 11;
const BLOCK_SCOPE: u32 = 1 << 12;
const IN_BACKGROUND: u32 = 1 << 13;
const OP_SHIFT: u32 = 14;
/// Stands for every instruction from this one on.
const LAST_OP: u32 = u32::MAX >> OP_SHIFT;

/// The default is no access at all, which precedes every other.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    /// Each block of each launch has its own number, and so has each copy. The first is 1.
    pub serial: u32,
    /// Its block's time, which moves on at each barrier and fence.
    pub time: u32,
    /// The thread, the kind of access, and the instruction.
    packed: u32,
}

impl Stamp {
    /// A write that precedes every access.
    pub const ANCIENT: Self = Self { serial: 0, time: 0, packed: WRITES };

    /// By thread 0.
    pub fn new(serial: u32, time: u32, access: Access, op: u32) -> Self {
        let kind = [
            (access.writes, WRITES),
            (access.is_atomic, ATOMIC),
            (access.scope == Scope::Block, BLOCK_SCOPE),
        ];
        let kind: u32 = kind.into_iter().map(|(is_so, bit)| u32::from(is_so) * bit).sum();
        Self { serial, time, packed: op.min(LAST_OP) << OP_SHIFT | kind }
    }

    pub fn by(self, thread: u32) -> Self {
        Self { packed: self.packed | thread, ..self }
    }

    /// The same access, by the agent with this number, and at that one's own time.
    pub fn in_background(self, agent: u32, time: u32) -> Self {
        Self { time, packed: self.packed & !(WRITES - 1) | IN_BACKGROUND | agent, ..self }
    }

    /// If it is not a thread's own.
    #[inline(always)]
    pub fn agent(self) -> Option<u32> {
        (self.packed & IN_BACKGROUND != 0).then_some(self.thread())
    }

    pub fn thread(self) -> u32 {
        self.packed % WRITES
    }

    pub fn op(self) -> Option<u32> {
        Some(self.packed >> OP_SHIFT).filter(|&op| op < LAST_OP)
    }

    pub fn writes(self) -> bool {
        self.packed & WRITES != 0
    }

    pub fn is_atomic(self) -> bool {
        self.packed & ATOMIC != 0
    }

    pub fn is_same_kind(self, other: Self) -> bool {
        (self.packed ^ other.packed) & (WRITES | ATOMIC | BLOCK_SCOPE | IN_BACKGROUND) == 0
    }

    /// Whether the two race, unless something orders them.
    pub fn conflicts_with(self, other: Self) -> bool {
        let (either, both) = (self.packed | other.packed, self.packed & other.packed);
        let is_in_scope = either & BLOCK_SCOPE == 0 || self.serial == other.serial;
        either & WRITES != 0 && !(both & ATOMIC != 0 && is_in_scope)
    }

    /// Grows from the same thread, through the same warp and the same block, to far apart.
    pub fn distance(self, other: Self) -> u64 {
        u64::from(self.serial.abs_diff(other.serial)) << 32
            | u64::from(self.thread() ^ other.thread())
    }
}
