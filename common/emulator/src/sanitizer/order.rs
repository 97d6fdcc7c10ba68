//! What each thread of a block knows to have happened before its next access.
//!
//! Barriers need only a time for the block and one for each warp. Clocks come in with the first fence,
//! ordered atomic, or barrier of a part of a warp or block.

mod agents;

pub use agents::Agent;

use super::{Command, History, Stamp, clock::Clock, history::Rivals};
use crate::{
    code::window,
    run::{Access, BARRIERS, Scope, by_address, each_lane},
};
use std::{
    collections::{BTreeMap, HashMap},
    mem,
    sync::Arc,
};

// A clock's key is a block's serial number, and one of its threads or one of these.
const WARP: u32 = 1024;
const BLOCK: u32 = WARP + 32;
/// With a launch's first serial number: all that the launch waited for.
const LAUNCH: u32 = BLOCK + 1;
const AGENT: u32 = 2048;

fn key(serial: u32, unit: u32) -> u64 {
    u64::from(serial) << 12 | u64::from(unit)
}

pub(super) fn covers(clock: &Clock, access: Stamp) -> bool {
    if let Some(agent) = access.agent() {
        return clock.time(key(access.serial, AGENT + agent)) > access.time;
    }
    let units = [BLOCK, WARP + access.thread() / 32, access.thread()];
    units.iter().any(|&unit| clock.time(key(access.serial, unit)) > access.time)
}

pub(super) fn has_launch(clock: &Clock, launch: &Command) -> bool {
    clock.time(key(launch.serials.start, LAUNCH)) > 0
}

/// The pairs are for the block's scope and the device's.
#[derive(Clone, Default)]
struct Knowledge {
    acquired: Clock,
    /// What relaxed atomics have read, and a fence will acquire.
    observed: [Clock; 2],
    /// What the last fence released, and relaxed atomics will publish.
    released: [Clock; 2],
}

impl Knowledge {
    fn join(&mut self, other: &Self) {
        self.acquired.join(&other.acquired);
        for scope in 0..2 {
            self.observed[scope].join(&other.observed[scope]);
            self.released[scope].join(&other.released[scope]);
        }
    }

    /// A GPU does not start a store or an atomic before the load that decides on it, so only a plain
    /// load, which may be cached or moved, needs the acquire.
    fn clocks(&self, this: Stamp) -> impl Iterator<Item = &Clock> {
        let observed = if this.writes() || this.is_atomic() { &self.observed[..] } else { &[] };
        [&self.acquired].into_iter().chain(observed)
    }
}

pub struct Order {
    pub command: Arc<Command>,
    history: Arc<History>,
    rivals: Rivals,
    serial: u32,
    now: u32,
    last_barrier: u32,
    last_warp_barrier: [u32; 32],
    /// What all threads know.
    common: Knowledge,
    /// What each knows besides, if it is in one of the `learned` warps.
    own: Vec<Knowledge>,
    learned: u32,
    has_clocks: bool,
    /// What has been released through each address, at the block's scope.
    channels: HashMap<u64, Clock>,
    /// Each warp's latest, which a spinning warp repeats.
    readings: HashMap<u32, Reading>,
    /// What the warps that have come to each barrier bring.
    arrivals: [Knowledge; BARRIERS],
    /// Those that have acted, and their numbers.
    agents: BTreeMap<Agent, u32>,
}

impl Order {
    pub fn new(command: Arc<Command>, history: Arc<History>, block: u64) -> Self {
        Self {
            serial: command.serials.start.wrapping_add(block as u32),
            command,
            history,
            rivals: Rivals::default(),
            now: 0,
            last_barrier: 0,
            last_warp_barrier: [0; 32],
            common: Knowledge::default(),
            own: Vec::new(),
            learned: 0,
            has_clocks: false,
            channels: HashMap::new(),
            readings: HashMap::new(),
            arrivals: Default::default(),
            agents: BTreeMap::new(),
        }
    }

    /// For an access that is made now, by thread 0.
    pub fn stamp(&self, access: Access, op: u32) -> Stamp {
        Stamp::new(self.serial, self.now, access, op)
    }

    /// Whether the lanes of a warp differ in nothing but their own accesses.
    pub fn is_uniform(&self, warp: u32) -> bool {
        self.learned & 1 << warp == 0
    }

    /// Whether `earlier` happens before `this`, which is made now.
    #[inline(always)]
    pub fn precedes(&mut self, earlier: Stamp, this: Stamp) -> bool {
        if earlier.serial != self.serial || earlier.agent().is_some() {
            return earlier.serial == 0 || self.precedes_by_clocks(earlier, this);
        }
        let (theirs, ours) = (earlier.thread(), this.thread());
        earlier.time < self.last_barrier
            || theirs == ours
            || theirs / 32 == ours / 32 && earlier.time < self.last_warp_barrier[ours as usize / 32]
            || self.has_clocks && self.precedes_by_clocks(earlier, this)
    }

    fn precedes_by_clocks(&mut self, earlier: Stamp, this: Stamp) -> bool {
        let rival = match self.command.serials.contains(&earlier.serial) {
            true => None,
            false => match self.rivals.of(earlier, &self.command, &self.history) {
                None => return true,
                rival => rival,
            },
        };
        if !self.has_clocks {
            return false;
        }
        let own = self.own.get(this.thread() as usize).into_iter().flat_map(|it| it.clocks(this));
        self.common.clocks(this).chain(own).any(|clock| self.history.knows(clock, earlier, rival))
    }

    pub fn signal_host(&self) {
        self.history.signal_host(&self.command);
    }

    pub fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn own(&mut self, thread: u32) -> &mut Knowledge {
        (self.learned, self.has_clocks) = (self.learned | 1 << (thread / 32), true);
        let warp_end = (thread as usize + 1).next_multiple_of(32);
        self.own.resize(self.own.len().max(warp_end), Knowledge::default());
        &mut self.own[thread as usize]
    }

    /// What some lanes of a warp know between them, besides what all threads do.
    fn gather(&self, warp: u32, lanes: u32) -> Knowledge {
        let mut all = Knowledge::default();
        if !self.is_uniform(warp) {
            each_lane(lanes).for_each(|lane| all.join(&self.own[32 * warp as usize + lane]));
        }
        all
    }

    fn scatter(&mut self, warp: u32, lanes: u32, knowledge: &Knowledge) {
        each_lane(lanes).for_each(|lane| self.own(32 * warp + lane as u32).clone_from(knowledge));
    }

    /// The accesses so far of some lanes of a warp, which has the lanes `whole`.
    fn past(&mut self, warp: u32, lanes: u32, whole: u32) -> Clock {
        let (now, serial) = (self.tick(), self.serial);
        if lanes == whole {
            return Clock::of(key(serial, WARP + warp), now);
        }
        let mut clock = Clock::of(key(serial, WARP + warp), self.last_warp_barrier[warp as usize]);
        each_lane(lanes)
            .for_each(|lane| clock.join(&Clock::of(key(serial, 32 * warp + lane as u32), now)));
        clock
    }

    /// What a release by these lanes hands over.
    fn release(&mut self, warp: u32, lanes: u32, whole: u32, acquired: &Clock) -> Clock {
        let mut clock = self.past(warp, lanes, whole);
        clock.join(&Clock::of(key(self.serial, BLOCK), self.last_barrier));
        clock.join(&Clock::of(key(self.command.serials.start, LAUNCH), 1));
        let mut all = acquired.clone();
        all.join(&self.command.inherited);
        all.join(&self.common.acquired);
        all.join(&clock);
        all
    }

    /// What those who wait for these lanes are sure to see, as is a grid that they launch.
    pub fn hand_over(&mut self, warp: u32, lanes: u32, whole: u32) -> Clock {
        let acquired = self.gather(warp, lanes).acquired;
        self.release(warp, lanes, whole, &acquired)
    }

    /// These lanes have waited for what a clock has in its past.
    pub fn acquire(&mut self, warp: u32, lanes: u32, clock: &Clock) {
        // Lanes that knew the same still do, and share the work and the result.
        let mut last: Option<[Clock; 2]> = None;
        for lane in each_lane(lanes).filter(|_| !clock.is_empty()) {
            let known = &mut self.own(32 * warp + lane as u32).acquired;
            match &last {
                Some([before, after]) if before.is_copy_of(known) => known.clone_from(after),
                _ => {
                    let before = known.clone();
                    known.join(clock);
                    last = Some([before, known.clone()]);
                }
            }
        }
    }

    pub fn block_barrier(&mut self) {
        self.last_barrier = self.tick();
        for warp in each_lane(mem::take(&mut self.learned)) {
            self.own[32 * warp..][..32]
                .iter_mut()
                .for_each(|own| self.common.join(&mem::take(own)));
        }
    }

    /// A warp has come to a barrier of a part of the block.
    pub fn arrive(&mut self, barrier: usize, warp: u32) {
        let mut brought = self.gather(warp, !0);
        brought.acquired.join(&self.past(warp, !0, !0));
        self.arrivals[barrier].join(&brought);
    }

    /// That barrier opens for these warps, which have arrived.
    pub fn depart(&mut self, barrier: usize, warps: u32) {
        let brought = mem::take(&mut self.arrivals[barrier]);
        each_lane(warps).for_each(|warp| self.scatter(warp as u32, !0, &brought));
    }

    pub fn warp_barrier(&mut self, warp: u32, lanes: u32, whole: u32) {
        if lanes == whole {
            self.last_warp_barrier[warp as usize] = self.tick();
        }
        if lanes != whole || !self.is_uniform(warp) {
            let mut all = self.gather(warp, lanes);
            if lanes != whole {
                all.acquired.join(&self.past(warp, lanes, whole));
            }
            self.scatter(warp, lanes, &all);
        }
    }

    /// Lanes that execute a fence together do so as one, as on a GPU.
    pub fn fence(&mut self, warp: u32, lanes: u32, whole: u32, scope: Scope) {
        let (mut all, scopes) = (self.gather(warp, lanes), ..=scope as usize);
        for (own, common) in all.observed[scopes].iter_mut().zip(&self.common.observed) {
            all.acquired.join(&mem::take(own));
            all.acquired.join(common);
        }
        let released = self.release(warp, lanes, whole, &all.acquired);
        all.released[scopes].fill(released);
        self.scatter(warp, lanes, &all);
    }

    /// Whether anything has been released through this address.
    pub fn is_channel(&self, address: u64) -> bool {
        self.channels.contains_key(&address) || self.history.published(address).is_some()
    }

    /// These lanes are about to make an atomic write.
    pub fn publish(
        &mut self,
        warp: u32,
        [lanes, whole]: [u32; 2],
        addresses: &[u64; 32],
        access: Access,
    ) {
        if !self.has_clocks && !access.releases {
            return;
        }
        let mut released = self.common.released.clone();
        if access.releases {
            let acquired = self.gather(warp, lanes).acquired;
            released.fill(self.release(warp, lanes, whole, &acquired));
        } else {
            for own in each_lane(lanes).filter_map(|lane| self.own.get(32 * warp as usize + lane)) {
                released.iter_mut().zip(&own.released).for_each(|(all, own)| all.join(own));
            }
        }
        let [for_block, for_device] = released;
        for (address, _) in by_address(addresses, lanes).filter(|_| !for_block.is_empty()) {
            self.channels.entry(address).or_default().join(&for_block);
            if access.scope == Scope::Device && address < window::SHARED {
                self.history.publish(address, &for_device);
            }
        }
    }

    /// These lanes have just made an atomic read of one address.
    pub fn observe(&mut self, warp: u32, lanes: u32, address: u64, access: Access) {
        let is_wide = access.scope == Scope::Device && address < window::SHARED;
        let found = [
            self.channels.get(&address).cloned(),
            is_wide.then(|| self.history.published(address)).flatten(),
        ]
        .map(Option::unwrap_or_default);
        if found.iter().all(Clock::is_empty) {
            return;
        }
        let (acquires, news) = (access.acquires, found.clone());
        let last = self.readings.insert(warp, Reading { address, lanes, acquires, found: news });
        let last = last.filter(|it| {
            (it.address, it.acquires) == (address, acquires) && lanes & !it.lanes == 0
        });
        let earlier = last.map(|last| last.found).unwrap_or_default();
        for (scope, clock) in found.iter().enumerate().rev() {
            if clock.is_empty() || earlier[scope].is_copy_of(clock) {
                continue;
            }
            if scope == Scope::Device as usize {
                self.history.hand_over(&self.command, clock);
            }
            // Lanes that knew the same still do, and share the work and the result.
            let mut last: Option<[Clock; 2]> = None;
            for lane in each_lane(lanes) {
                let own = self.own(32 * warp + lane as u32);
                let known =
                    if access.acquires { &mut own.acquired } else { &mut own.observed[scope] };
                match &last {
                    Some([before, after]) if before.is_copy_of(known) => known.clone_from(after),
                    // A channel only grows.
                    _ if known.is_copy_of(&earlier[scope]) => known.clone_from(clock),
                    _ => {
                        let before = known.clone();
                        known.join(clock);
                        last = Some([before, known.clone()]);
                    }
                }
            }
        }
    }
}

/// What a warp's atomic read found in the block's channel and the device's.
struct Reading {
    address: u64,
    lanes: u32,
    acquires: bool,
    found: [Clock; 2],
}
