//! Accesses that a thread starts and something else makes. Each comes after all that its thread knew of, and
//! before only those who have waited for it, or have heard from one who has. A barrier alone does not order it.

use super::{AGENT, Clock, Order, Stamp, key};

/// What makes such accesses, one after another. Each has its own time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agent {
    /// The TMA's loads that signal the `mbarrier` at this offset.
    Load(u32),
    /// A warpgroup's `wgmma`s.
    Products(u32),
    /// The two sides of a thread's bulk stores.
    StoreReads(u32),
    StoreWrites(u32),
}

/// An agent's number has its kind in the low bits. Those past the first 256 of a block share numbers, which can
/// only hide a race.
const KINDS: u32 = 4;

impl Agent {
    fn kind(self) -> u32 {
        match self {
            Self::Load(_) => 0,
            Self::Products(_) => 1,
            Self::StoreReads(_) => 2,
            Self::StoreWrites(_) => 3,
        }
    }

    /// What the agent with this number is, and how to wait for it.
    pub fn explain(number: u32) -> [&'static str; 2] {
        [
            [
                "bulk copy",
                "wait for the phase of the copy's mbarrier, which must expect all its bytes",
            ],
            [
                "`wgmma`",
                "wait for its group with `wgmma.wait_group` before the tile is written or given back",
            ],
            [
                "bulk store",
                "its thread must commit it and wait with `cp.async.bulk.wait_group.read` before the tile is written",
            ],
            [
                "bulk store",
                "its thread must commit it and wait with `cp.async.bulk.wait_group`, without `.read`",
            ],
        ][(number % KINDS) as usize]
    }
}

impl Order {
    fn number(&mut self, agent: Agent) -> u32 {
        let next = self.agents.len() as u32 % 256 * KINDS + agent.kind();
        *self.agents.entry(agent).or_insert(next)
    }

    pub fn has_acted(&self, agent: Agent) -> bool {
        self.agents.contains_key(&agent)
    }

    /// An access that a thread has started, as the agent's at its `time`.
    pub fn in_background(&mut self, access: Stamp, agent: Agent, time: u32) -> Stamp {
        access.in_background(self.number(agent), time)
    }

    /// The agent's accesses before that `time`.
    pub fn completion(&mut self, agent: Agent, time: u32) -> Clock {
        Clock::of(key(self.serial, AGENT + self.number(agent)), time)
    }
}
