//! Turns a kernel's addresses into the host's, and checks every one on the way.
//!
//! This is the only road from a kernel to memory, which is why a faulty one cannot harm the process.

use super::{Lanes, each_lane, per_lane};
use crate::{
    FaultKind, Kind,
    allocation::Allocation,
    code::{Address, DYNAMIC_SEGMENT, SHARED_SPACING, Source, window},
    fault::{Step, Trouble},
    ptx::Space,
};
use std::sync::{Arc, atomic::Ordering::Relaxed};

/// How many allocations a block keeps at hand.
const RECENT: usize = 16;

#[derive(Clone, Copy)]
pub struct Access {
    /// A power of two, unless it is the TMA's.
    pub bytes: u32,
    pub reads: bool,
    pub writes: bool,
    /// Atomic or volatile: meant to meet other threads' accesses.
    pub is_atomic: bool,
    pub acquires: bool,
    pub releases: bool,
    pub scope: Scope,
}

/// The threads that an atomic or a fence is meant for. The system's scope counts as the device's.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Block,
    Device,
}

impl Access {
    /// A plain read.
    pub fn read(bytes: u32) -> Self {
        let (is_atomic, acquires, releases) = Default::default();
        Self {
            bytes,
            reads: true,
            writes: false,
            is_atomic,
            acquires,
            releases,
            scope: Scope::Device,
        }
    }

    /// A plain write.
    pub fn write(bytes: u32) -> Self {
        Self { reads: false, writes: true, ..Self::read(bytes) }
    }
}

/// For each lane, host memory that is valid and aligned for the access until the next one is located.
/// An inactive lane has an active one's.
pub type Places = [*mut u8; 32];

/// A run of addresses that belong together: an allocation, a shared variable or a thread's stack.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: u64,
    pub size: u64,
    pub host: *mut u8,
    pub space: Space,
    /// For an allocation, which of the recent ones it is.
    pub recent: Option<usize>,
}

impl Region {
    fn admits(&self, space: Space, access: Access) -> bool {
        let is_read_only = matches!(self.space, Space::Constant | Space::Parameter);
        let is_atomic_on_stack = access.reads && access.writes && self.space == Space::Local;
        (space == Space::Generic || space == self.space)
            && !(access.writes && is_read_only)
            && !is_atomic_on_stack
    }

    fn holds(&self, address: u64, access: Access) -> bool {
        // A narrower atomic is a compare-and-swap of the word around it, which may pass the end.
        // The host's memory does not end inside a word.
        let needed = if access.is_atomic && access.bytes == 4 { 1 } else { access.bytes.into() };
        self.size.checked_sub(address - self.start).is_some_and(|left| left >= needed)
    }
}

impl Lanes<'_> {
    /// Each lane's generic address.
    #[inline(always)]
    pub fn addresses(&self, Address { space, base, offset }: Address) -> [u64; 32] {
        // Arithmetic on a 32-bit address wraps at 32 bits.
        if let Source::Narrow(_) = base {
            let bases = self.get::<u32>(base);
            return per_lane(|lane| {
                u64::from(bases[lane].wrapping_add(offset as u32)) + space.window()
            });
        }
        let (bases, offset) = (self.get::<u64>(base), offset.wrapping_add(space.window()));
        per_lane(|lane| bases[lane].wrapping_add(offset))
    }

    #[inline(always)]
    pub fn locate(&mut self, address: Address, access: Access) -> Step<Places> {
        let places = self.check(address, access)?;
        self.observe_access(address, access).map(|()| places)
    }

    #[inline(always)]
    fn check(&mut self, address: Address, access: Access) -> Step<Places> {
        let (mut addresses, first) = (self.addresses(address), self.first_lane());
        if self.mask != u32::MAX {
            addresses =
                per_lane(|lane| addresses[if self.mask & 1 << lane != 0 { lane } else { first }]);
        }
        // Nearly always the whole warp is in one region, which takes only a few vector instructions.
        if let Some(region) = self.first_region(addresses[first], first)
            && region.space != Space::Local
            && region.admits(address.space, access)
            && let Some(last) = region.size.checked_sub(access.bytes.into())
        {
            let (mut outside, mut low_bits) = (0, 0);
            for address in addresses {
                let offset = address.wrapping_sub(region.start);
                outside |= offset | last.wrapping_sub(offset);
                low_bits |= address;
            }
            if outside >> 63 == 0 && low_bits & u64::from(access.bytes - 1) == 0 {
                let origin = region.host.wrapping_sub(region.start as usize);
                return Ok(per_lane(|lane| origin.wrapping_add(addresses[lane] as usize)));
            }
        }
        self.locate_each(&addresses, address.space, access)
    }

    #[inline(never)]
    fn locate_each(&mut self, addresses: &[u64; 32], space: Space, access: Access) -> Step<Places> {
        let mut places = Places::default();
        for lane in each_lane(self.mask) {
            places[lane] =
                self.locate_one(addresses[lane], lane, space, access, access.bytes.into())?;
        }
        let first = places[self.first_lane()];
        Ok(places.map(|place| if place.is_null() { first } else { place }))
    }

    /// Reads one thread's little-endian number at a generic address.
    pub(super) fn peek(&mut self, address: u64, bytes: u32, lane: usize) -> Step<u64> {
        let place = self.locate_lane(address, lane, Space::Generic, Access::read(bytes))?;
        // SAFETY: the place has just been checked.
        Ok(unsafe { crate::lower::load(place, bytes) })
    }

    /// [`Self::locate`] for one thread's generic address.
    pub fn locate_lane(
        &mut self,
        address: u64,
        lane: usize,
        space: Space,
        access: Access,
    ) -> Step<*mut u8> {
        let place = self.locate_span(address, lane, space, access, access.bytes.into())?;
        self.sanitize(&[address; 32], 1 << lane, access).map(|()| place)
    }

    /// Checks an access of any length. It shows the sanitizer nothing.
    pub(super) fn locate_span(
        &mut self,
        address: u64,
        lane: usize,
        space: Space,
        access: Access,
        alignment: u64,
    ) -> Step<*mut u8> {
        self.first_region(address, lane);
        self.locate_one(address, lane, space, access, alignment)
    }

    fn locate_one(
        &mut self,
        address: u64,
        lane: usize,
        space: Space,
        access: Access,
        alignment: u64,
    ) -> Step<*mut u8> {
        let region = self.region(address, lane).filter(|it| it.holds(address, access));
        let problem = match region {
            None if self.is_freed(address) => {
                Some((FaultKind::IllegalAddress, "a use after free:"))
            }
            None if self.is_lost(address) => {
                Some((FaultKind::IllegalAddress, "a block that has exited:"))
            }
            None if self.foreign(address).is_some() => {
                Some((FaultKind::IllegalAddress, "another device's memory:"))
            }
            None => Some((FaultKind::IllegalAddress, "an out-of-bounds")),
            Some(region) if !region.admits(space, access) => {
                Some((FaultKind::IllegalAddress, "the wrong state space for this"))
            }
            Some(_) if !address.is_multiple_of(alignment) => {
                Some((FaultKind::Misaligned, "a misaligned"))
            }
            Some(_) => None,
        };
        let (None, Some(region)) = (problem, region) else {
            let (kind, adjective) = problem.expect("there is no region");
            let trouble = self.trouble(kind, adjective, address, lane, access);
            return Err(match kind == FaultKind::Misaligned && alignment != access.bytes.into() {
                true => trouble.note(format!(
                    "the address must be a multiple of {alignment}, and is {} past one",
                    address % alignment
                )),
                false => trouble,
            });
        };
        Ok(region.host.wrapping_add((address - region.start) as usize))
    }

    /// [`Self::region`], at the start of an access: the one time when old allocations can be let go.
    #[inline(always)]
    fn first_region(&mut self, address: u64, lane: usize) -> Option<Region> {
        if self.block.recent.len() > RECENT {
            self.block.recent.clear();
        }
        self.region(address, lane)
    }

    /// The region that an address is meant for. It starts at or below the address.
    #[inline(always)]
    pub(super) fn region(&mut self, address: u64, lane: usize) -> Option<Region> {
        let region = |start, size: u32, host, space| {
            Some(Region { start, size: size.into(), host, space, recent: None })
        };
        match window::of(address) {
            window::SHARED => {
                let segment = (address - window::SHARED) / SHARED_SPACING;
                let place = self.block.segments.get(segment as usize)?.filter(|it| !it.is_lost)?;
                let host =
                    self.block.shared.as_mut_ptr().cast::<u8>().wrapping_add(place.start as usize);
                let start =
                    Some(window::SHARED + u64::from(place.address)).filter(|&it| it <= address)?;
                region(start, place.size, host, Space::Shared)
            }
            window::LOCAL => {
                let stack = &mut self.threads.stacks[lane];
                let size = self.frame_end.min(8 * stack.len() as u32);
                region(window::LOCAL, size, stack.as_mut_ptr().cast(), Space::Local)
            }
            window::PARAMETER => {
                let parameters = &self.grid.shared.parameters;
                region(
                    window::PARAMETER,
                    parameters.size,
                    parameters.bytes.start(),
                    Space::Parameter,
                )
            }
            _ => self.allocation(address),
        }
    }

    fn allocation(&mut self, address: u64) -> Option<Region> {
        let (recent, globals) = (&mut self.block.recent, self.grid.kernel.globals());
        let index = recent
            .iter()
            .position(|it| it.contains(address) && !it.is_freed.load(Relaxed))
            .or_else(|| {
                let found = globals.memory.find(address)?;
                globals.memory.is_accessible(globals.device, &found).then(|| {
                    recent.push(found);
                    recent.len() - 1
                })
            })?;
        let (label, host) = (&recent[index].label, recent[index].bytes);
        let space = if label.kind == Kind::Constant { Space::Constant } else { Space::Global };
        Some(Region { start: label.start, size: label.size, host, space, recent: Some(index) })
    }

    fn is_lost(&self, address: u64) -> bool {
        let segment = self
            .block
            .segments
            .get((address.wrapping_sub(window::SHARED) / SHARED_SPACING) as usize);
        matches!(segment, Some(Some(it)) if it.is_lost)
    }

    fn is_freed(&self, address: u64) -> bool {
        let nearest = self.grid.kernel.globals().memory.nearest(address);
        nearest.is_some_and(|(label, is_freed)| {
            is_freed && address.wrapping_sub(label.start) < label.size
        })
    }

    #[cold]
    pub(super) fn trouble(
        &self,
        kind: FaultKind,
        adjective: &str,
        address: u64,
        lane: usize,
        access: Access,
    ) -> Box<Trouble> {
        let verb = match access {
            Access { reads: true, writes: true, .. } => "atomic update",
            Access { writes: true, .. } => "write",
            _ => "read",
        };
        Trouble::new(kind, lane, format!("{adjective} {verb} of {} bytes", access.bytes))
            .note(self.describe(address))
    }

    pub(super) fn describe(&self, address: u64) -> String {
        let offset = address - window::of(address);
        let globals = self.grid.kernel.globals();
        match window::of(address) {
            window::SHARED => {
                // An index just below zero still belongs to its array.
                let segment = (offset + SHARED_SPACING / 2) / SHARED_SPACING;
                let Some(Some(place)) = self.block.segments.get(segment as usize) else {
                    return format!("the shared address {offset:#x} is in no variable");
                };
                let variables = &self.grid.kernel.program().segments;
                let name = match segment as usize % variables.len() {
                    DYNAMIC_SEGMENT => "the dynamic shared memory".into(),
                    index => format!(
                        "shared variable `{:#}`",
                        rustc_demangle::demangle(&variables[index].name)
                    ),
                };
                let owner = match self.block.owner(self.grid, place.address.into()) {
                    rank if rank == self.block.rank => String::new(),
                    rank if place.is_lost => format!(
                        ", in block {rank} of the cluster; a barrier of the cluster must come before a block exits"
                    ),
                    rank => format!(", in block {rank} of the cluster"),
                };
                let offset = offset.wrapping_sub(place.address.into()).cast_signed();
                format!("the address is at offset {offset} of {name} ({} bytes){owner}", place.size)
            }
            window::LOCAL => format!(
                "the address is at offset {offset} of the thread's stack ({} bytes)",
                self.frame_end
            ),
            window::PARAMETER => {
                format!("the address is at offset {offset} of the kernel's parameters")
            }
            _ => match self.foreign(address) {
                Some(it) => {
                    let (label, why) =
                        (&it.label, globals.memory.missing_access(globals.device, &it));
                    format!("the address is in {label}, on device {}; {why}", label.device)
                }
                None => globals.memory.describe(address),
            },
        }
    }

    fn foreign(&self, address: u64) -> Option<Arc<Allocation>> {
        let globals = self.grid.kernel.globals();
        let found = globals.memory.find(address);
        found.filter(|it| !globals.memory.is_accessible(globals.device, it))
    }
}
