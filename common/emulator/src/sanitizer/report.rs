//! Says what the other side of a race did, and what would order the two.

use super::{Actor, Agent, Command, History, Stamp};
use crate::{code::Program, fault::triple, run::coordinates};

impl Command {
    fn place(&self) -> &str {
        self.turn.as_ref().map_or("no stream", |turn| &turn.place)
    }

    /// Whether it was launched from the device, by `other` or by a grid that they both descend from.
    fn is_nested_with(&self, other: &Self) -> bool {
        self.turn.as_ref().zip(other.turn.as_ref()).is_some_and(|(own, its)| {
            !own.known.is_empty() && (own.timeline, own.position) == (its.timeline, its.position)
        })
    }

    pub(super) fn who(&self) -> String {
        match &self.actor {
            Actor::Host(line) => format!("the host at {}:{}", line.file(), line.line()),
            Actor::Transfer(what) => format!("{what} in {}", self.place()),
            Actor::Kernel { name, .. } => format!("kernel `{name}` in {}", self.place()),
        }
    }
}

/// The notes for a race between `this`, an access of `command`'s, and an `earlier` one.
pub fn explain(
    earlier: Stamp,
    this: Stamp,
    is_shared: bool,
    command: &Command,
    history: &History,
) -> [String; 2] {
    let is_own = command.serials.contains(&earlier.serial);
    let rival = history.find(earlier.serial).1.filter(|_| !is_own);
    let did = match (earlier.writes(), earlier.is_atomic()) {
        (true, true) => "wrote it atomically",
        (true, false) => "wrote it",
        (false, true) => "read it atomically",
        (false, false) => "read it",
    };
    let other = rival.as_deref().unwrap_or(command);
    if let (Some(agent), Actor::Kernel { program, .. }, true) =
        (earlier.agent(), &other.actor, is_own)
    {
        let ([name, remedy], does) =
            (Agent::explain(agent), if earlier.writes() { "writes" } else { "reads" });
        let what = format!(
            "the {name} at {} {does} it in the background, and has not been waited for",
            position(earlier, program)
        );
        return [what, remedy.into()];
    }
    let what = match &other.actor {
        Actor::Kernel { program, .. } if earlier.agent().is_some() => {
            format!("{} {did} at {}", other.who(), position(earlier, program))
        }
        Actor::Host(_) | Actor::Transfer(_) => format!("{} {did}", other.who()),
        Actor::Kernel { program, grid, block, .. } => {
            let thread = triple(coordinates(earlier.thread().into(), *block));
            let block =
                triple(coordinates(earlier.serial.wrapping_sub(other.serials.start).into(), *grid));
            let deed = format!("{did} at {}", position(earlier, program));
            match (earlier.serial == this.serial, is_own) {
                (true, _) => format!("thread {thread} {deed}, with no barrier between"),
                (_, true) => format!("thread {thread} of block {block} {deed}"),
                _ => format!("{}, block {block}, thread {thread}, {deed}", other.who()),
            }
        }
    };
    let remedy = if [command, other].iter().any(|it| matches!(it.actor, Actor::Host(_))) {
        "the work is asynchronous: synchronize its stream, or an event after it, before the host uses the memory".into()
    } else if !is_own && command.is_nested_with(other) {
        "a child grid runs beside its parent and its siblings, and sees only what its launching thread had \
         seen: put `sync_threads` before the launch, and give work that must wait to a tail launch"
            .into()
    } else if !is_own {
        format!(
            "nothing orders {} and {}: record an event after the work that must come first, and have the \
             other wait for it (in a graph, add the dependency)",
            command.place(),
            other.place()
        )
    } else if this.agent().is_some() {
        "a copy or a `wgmma` follows only what its thread has waited for: have the other thread arrive at a \
         barrier or an mbarrier once it is done, and this one wait there"
            .into()
    } else if is_shared
        && earlier.serial != this.serial
        && !earlier.is_atomic()
        && !this.is_atomic()
    {
        "put a barrier of the cluster between the two: `sync_threads` orders only one block".into()
    } else {
        within_launch(earlier, this).into()
    };
    [what, remedy]
}

fn position(access: Stamp, program: &Program) -> String {
    access.op().map_or("an unknown line".into(), |op| program.describe([op].into_iter()))
}

fn within_launch(earlier: Stamp, this: Stamp) -> &'static str {
    let is_one_store = earlier.op() == this.op();
    match (earlier.serial == this.serial, earlier.is_atomic(), this.is_atomic()) {
        (_, true, true) => {
            "an atomic of block scope is not atomic for other blocks: give it device scope"
        }
        (_, true, false) | (_, false, true) => {
            "only one of the two is atomic: make both so (an `AtomicU32` has `load` and `store`), or order \
             them with a barrier or a second launch"
        }
        (true, ..) if is_one_store => "give each thread an element of its own, or use an atomic",
        (true, ..) if earlier.thread() / 32 == this.thread() / 32 => {
            "even the lanes of one warp need a barrier: put `sync_threads` or a warp barrier between the \
             two, or use atomics for both"
        }
        (true, ..) => "put `sync_threads` between the two, or use atomics for both",
        (false, ..) => {
            "blocks run in any order: use atomics for both, or a second launch. A flag that hands data \
             over needs a release and an acquire, or fences, at device scope"
        }
    }
}
