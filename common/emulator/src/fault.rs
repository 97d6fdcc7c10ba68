//! What a faulty kernel did, and where.

use std::fmt;

/// The kinds of fault. Each stops the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access out of bounds, of freed memory, or in the wrong address space.
    IllegalAddress,
    /// An access that is not aligned to its size.
    Misaligned,
    /// A barrier that can never complete, or that only a part of the block reaches.
    Barrier,
    /// Two accesses to the same memory, one of them a write, that nothing puts in order.
    Race,
    /// A shuffle, vote or warp barrier whose lanes do not fit its mask.
    Warp,
    /// A read of memory that nothing has written.
    Uninitialised,
    /// Calls nested too deeply.
    StackOverflow,
    /// A jump or a call to something that is not code.
    BadTarget,
    /// A failed assertion.
    Assertion,
    /// A `trap`, which is how a Rust panic ends.
    Trap,
    /// The kernel ran for longer than the time limit.
    Timeout,
}

/// The report of a fault. Its `Display` is the text for the user.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// What sort of fault it is.
    pub kind: FaultKind,
    /// What happened.
    pub what: String,
    /// The kernel's name.
    pub kernel: String,
    /// The block's x, y and z.
    pub block: [u32; 3],
    /// The thread's x, y and z.
    pub thread: [u32; 3],
    /// The source file and line where there are line tables, and the line of the PTX.
    pub position: String,
    /// The allocation and offset, or what another thread did.
    pub notes: Vec<String>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, kernel, position, .. } = self;
        let (block, thread) = (triple(self.block), triple(self.thread));
        write!(
            f,
            "{what}\n  at {position}\n  in kernel `{kernel}`, block {block}, thread {thread}"
        )?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

impl std::error::Error for Fault {}

pub(crate) fn triple([x, y, z]: [u32; 3]) -> String {
    format!("({x}, {y}, {z})")
}

/// A fault as one instruction sees it. The warp adds where it happened.
#[derive(Debug)]
pub(crate) struct Trouble {
    pub kind: FaultKind,
    pub lane: usize,
    /// The instruction to blame, if not the one that the lane is at.
    pub op: Option<u32>,
    pub what: String,
    pub notes: Vec<String>,
}

impl Trouble {
    #[cold]
    pub fn new(kind: FaultKind, lane: usize, what: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, lane, op: None, what: what.into(), notes: Vec::new() })
    }

    pub fn note(mut self: Box<Self>, note: impl Into<String>) -> Box<Self> {
        self.notes.push(note.into());
        self
    }
}

pub(crate) type Step<T = ()> = Result<T, Box<Trouble>>;
