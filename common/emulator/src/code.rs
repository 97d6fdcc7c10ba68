//! The compact form that a module is lowered to, and that warps run.

use crate::{
    fault::Step,
    ptx::{Space, Type},
    run::{Lanes, Special},
};
use std::ops::Range;

/// An instruction's effect on the active lanes of a warp.
pub type Effect = Box<dyn Fn(&mut Lanes) -> Step + Send + Sync>;

/// Tries an instruction that waits for other threads, and tells whether the active lanes are through it.
pub type Attempt = Box<dyn Fn(&mut Lanes) -> Step<bool> + Send + Sync>;

/// A generic address says in its top byte which state space it is in. Any other is global.
pub mod window {
    pub const SHARED: u64 = 0xe1 << 56;
    pub const LOCAL: u64 = 0xe2 << 56;
    pub const PARAMETER: u64 = 0xe3 << 56;
    /// A function's address is this plus its number.
    pub const FUNCTION: u64 = 0xe4 << 56;

    pub fn of(address: u64) -> u64 {
        address & 0xff << 56
    }
}

/// Shared variables are this far apart, so that an index past the end of one misses the next. The variables
/// of a cluster's other blocks come after a block's own.
pub const SHARED_SPACING: u64 = 1 << 20;

/// Segment 0 stays empty for null pointers, and all `extern` shared arrays are this one.
pub const DYNAMIC_SEGMENT: usize = 1;

impl Space {
    /// What turns an address in this space into a generic one.
    pub fn window(self) -> u64 {
        match self {
            Self::Shared => window::SHARED,
            Self::Local => window::LOCAL,
            Self::Parameter => window::PARAMETER,
            Self::Generic | Self::Global | Self::Constant => 0,
        }
    }
}

/// Where an operand comes from.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// A register of up to 32 bits.
    Narrow(u32),
    Wide(u32),
    Predicate(Predicate),
    Constant(u64),
    Special(Special),
    /// The local address of this offset in the function's frame.
    Frame(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Predicate {
    pub index: u32,
    pub is_negated: bool,
}

/// The carry flag is every function's first predicate.
pub const CARRY: u32 = 0;

/// Where a result goes.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    Narrow(u32),
    Wide(u32),
    Predicate(u32),
    Nowhere,
}

/// A register or a predicate of a function's.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Register(u32),
    Predicate(u32),
}

impl Source {
    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Narrow(index) | Self::Wide(index) => Some(Slot::Register(index)),
            Self::Predicate(predicate) => Some(Slot::Predicate(predicate.index)),
            Self::Constant(_) | Self::Special(_) | Self::Frame(_) => None,
        }
    }
}

impl Target {
    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Narrow(index) | Self::Wide(index) => Some(Slot::Register(index)),
            Self::Predicate(index) => Some(Slot::Predicate(index)),
            Self::Nowhere => None,
        }
    }
}

/// What an instruction reads and writes, in the order of its operands.
#[derive(Clone, Default)]
pub struct Flow {
    pub reads: Vec<Source>,
    pub writes: Vec<Slot>,
    pub usage: Usage,
}

/// What an instruction does with the values that it reads.
#[derive(Clone, Copy, Default)]
pub enum Usage {
    /// Its results depend on them all.
    Computes,
    /// As `Computes`, but they are only copied.
    Moves,
    /// A `wgmma`, which may start before the last one's results are there.
    Accumulates,
    /// As `Computes`, but this value in one of the first two makes the other irrelevant.
    Absorbs(u64),
    /// The third chooses between the first two.
    Selects,
    /// It passes the first to another lane.
    Shuffles,
    Stores(Address),
    /// Something outside the registers depends on them.
    #[default]
    Acts,
}

/// A source, and the type that it is read as.
pub type Input = (Source, Type);

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub space: Space,
    pub base: Source,
    pub offset: u64,
}

pub struct Op {
    pub guard: Option<Predicate>,
    pub action: Action,
}

pub enum Action {
    Run(Effect),
    Wait(Attempt),
    Branch(u32),
    Switch(Source, Vec<u32>),
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    Barrier(Box<Barrier>),
    Collective(Box<Collective>),
}

pub struct Call {
    pub callee: Source,
    /// Places in the caller's frame.
    pub arguments: Vec<Range<u32>>,
    pub results: Vec<Range<u32>>,
}

pub struct Barrier {
    pub number: Source,
    /// How many threads it waits for, if not the whole block.
    pub threads: Option<Source>,
    /// False for `bar.arrive`.
    pub waits: bool,
    /// Whether all threads must be at this very instruction.
    pub is_aligned: bool,
    pub reduction: Option<Reduction>,
}

pub struct Reduction {
    pub vote: Source,
    pub target: Target,
    /// The result, from how many threads voted yes and how many voted.
    pub result: fn(u32, u32) -> u32,
}

/// An instruction that some lanes of a warp execute together: a shuffle, a vote or a warp barrier.
pub struct Collective {
    /// Lanes meet only at instructions that have the same.
    pub opcode: String,
    /// For each lane, the lanes that it waits for.
    pub members: Source,
    /// What each lane shows the others.
    pub offer: Input,
    /// Runs once all have arrived.
    pub finish: Effect,
}

pub struct Function {
    pub name: String,
    pub body: Body,
    pub registers: u32,
    pub predicates: u32,
    pub frame_bytes: u32,
    pub frame_alignment: u32,
    /// Places in its frame; for a kernel, in the launch's parameters.
    pub parameters: Vec<Range<u32>>,
    pub results: Vec<Range<u32>>,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// The index of the first `Op`.
    At(u32),
    System(SystemCall),
}

/// The functions that the driver supplies.
#[derive(Clone, Copy, PartialEq)]
pub enum SystemCall {
    Print,
    Allocate,
    Free,
    FailAssertion,
    PrepareLaunch,
    Launch,
    SetCondition,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub ptx_line: u32,
    /// The file's number and the line.
    pub source: Option<(u64, u64)>,
    /// Whether the compiler has moved it there and dropped its own line.
    pub is_moved: bool,
}

pub struct SharedVariable {
    pub name: String,
    pub size: u32,
    pub alignment: u32,
}

/// For each of a module's shared variables, where it is in a block's memory, if the kernel can reach it.
pub type Segments = Vec<Option<Range<u32>>>;

/// A kernel.
pub struct Entry {
    pub function: usize,
    pub max_threads: u32,
    pub required_block: Option<[u64; 3]>,
    pub required_cluster: Option<[u32; 3]>,
    pub segments: Segments,
    pub shared_bytes: u32,
}

#[derive(Default)]
pub struct Program {
    pub ops: Vec<Op>,
    /// One for each `Op`.
    pub positions: Vec<Position>,
    /// One for each `Op`.
    pub flows: Vec<Flow>,
    /// One for each `Op`.
    pub neighbours: Vec<crate::profile::Neighbours>,
    pub functions: Vec<Function>,
    pub entries: Vec<Entry>,
    pub segments: Vec<SharedVariable>,
    /// Whether it is for `sm_90a`. A `wgmma` gets only the low bits of a shared address, so there those are its
    /// offset in the block's memory, and not in its variable.
    pub is_hopper: bool,
    pub files: std::collections::HashMap<u64, String>,
}

impl Program {
    /// The first of these instructions that has a source line, or else the first, in words.
    pub fn describe(&self, innermost_first: impl Iterator<Item = u32> + Clone) -> String {
        let mut positions = innermost_first.map(|op| self.positions[op as usize]);
        let ptx_line = positions.clone().next().map_or(0, |position| position.ptx_line);
        let in_source = |position: Position| {
            let (file, line) = position.source?;
            let moved = if position.is_moved { ", moved there from another line" } else { "" };
            Some(format!("{}:{line} (PTX line {ptx_line}{moved})", self.files.get(&file)?))
        };
        positions.find_map(in_source).unwrap_or_else(|| format!("PTX line {ptx_line}"))
    }
}
