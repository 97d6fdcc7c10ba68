//! The global memory of all emulated devices, in one address space.
//!
//! Device allocations get addresses that no host pointer has, far apart and never reused. So an
//! access past the end of one, or after it is freed, cannot land in another.

mod conditions;
mod mapping;
mod peers;

pub use mapping::{Pages, View};
pub use peers::Domain;

use crate::{
    Settings,
    allocation::{Allocation, Backing, Buffer, Kind, Label},
    image::Images,
    limits,
    racy::Racy,
    sanitizer::History,
};
use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::Ordering::Relaxed},
};

/// A copy or a fill within the device goes through a buffer of about this size.
const PIECE_BYTES: usize = 16 << 10;

const FIRST_ADDRESS: u64 = 0x1000_0000_0000_0000;
/// The least gap between two device allocations. A 32-bit index times an element's size stays in it.
const GAP: u64 = 1 << 37;
/// The gap on the heap, where a kernel may make millions of allocations.
const HEAP_GAP: u64 = 1 << 20;
/// The addresses from here on stand for the other state spaces.
const LAST_ADDRESS: u64 = 0xe000_0000_0000_0000;
/// How many freed allocations a report can still name.
const REMEMBERED: usize = 1024;

/// Why the host's request was refused.
#[derive(Clone, Debug, PartialEq)]
pub enum MemoryError {
    /// The device, or the host, has too little left.
    OutOfMemory,
    /// The address is not what the request needs. The text says what it is.
    BadAddress(String),
}

impl fmt::Display for MemoryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfMemory => f.write_str("the emulated device has too little memory left"),
            Self::BadAddress(why) => f.write_str(why),
        }
    }
}

impl std::error::Error for MemoryError {}

/// The global memory of all emulated devices. Clones refer to the same memory.
#[derive(Clone)]
pub struct Memory {
    table: Arc<Mutex<Table>>,
    settings: Settings,
    history: Arc<History>,
    pub(crate) images: Arc<Mutex<Images>>,
}

#[derive(Default)]
struct Table {
    live: BTreeMap<u64, Arc<Allocation>>,
    freed: VecDeque<Label>,
    devices: HashMap<u32, Usage>,
    device_bytes: u64,
    conditions: HashMap<u64, u32>,
    /// By an allocation's start.
    domains: HashMap<u64, Domain>,
    /// Each device that has been given access to a domain.
    grants: HashSet<(u32, Domain)>,
    addresses_used: u64,
    allocations_made: u64,
}

struct Usage {
    bytes: u64,
    heap_bytes: u64,
    heap_limit: u64,
}

impl Table {
    fn usage(&mut self, device: u32) -> &mut Usage {
        self.devices.entry(device).or_insert(Usage {
            bytes: 0,
            heap_bytes: 0,
            heap_limit: limits::HEAP_BYTES,
        })
    }

    /// The count that an allocation is charged to, and its limit.
    fn account(&mut self, device: u32, kind: Kind) -> Option<(&mut u64, u64)> {
        let (limit, usage) = (self.device_bytes, self.usage(device));
        match kind {
            Kind::Heap => Some((&mut usage.heap_bytes, usage.heap_limit)),
            _ if kind.has_host_address() => None,
            _ => Some((&mut usage.bytes, limit)),
        }
    }

    fn insert(
        &mut self,
        label: Label,
        bytes: *mut u8,
        backing: Backing,
        written: Option<Buffer>,
    ) -> u64 {
        let start = label.start;
        self.live.insert(
            start,
            Arc::new(Allocation {
                label,
                bytes,
                is_freed: false.into(),
                written,
                shadow: Default::default(),
                backing,
            }),
        );
        start
    }

    /// The start of `size` addresses that have never been used.
    fn new_addresses(&mut self, size: u64, gap: u64) -> Option<u64> {
        let start = FIRST_ADDRESS + self.addresses_used + gap / 2;
        let end = size.checked_next_multiple_of(HEAP_GAP)?.checked_add(start + gap / 2)?;
        self.addresses_used = Some(end).filter(|&end| end < LAST_ADDRESS)? - FIRST_ADDRESS;
        Some(start)
    }

    fn next_name(&mut self) -> String {
        self.allocations_made += 1;
        format!("#{}", self.allocations_made)
    }
}

impl Memory {
    /// With `sanitize`, kernels are also checked for races and for reads of uninitialised memory.
    pub fn new(sanitize: bool) -> Self {
        Self::with(Settings { sanitize, ..Settings::default() })
    }

    #[doc(hidden)]
    pub fn with(settings: Settings) -> Self {
        let table = Table { device_bytes: settings.card.memory_bytes, ..Table::default() };
        Self {
            table: Arc::new(table.into()),
            settings,
            history: Arc::default(),
            images: Arc::default(),
        }
    }

    pub(crate) fn history(&self) -> &Arc<History> {
        &self.history
    }

    #[doc(hidden)]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the address of `size` new bytes.
    pub fn allocate(&self, device: u32, kind: Kind, size: u64) -> Result<u64, MemoryError> {
        self.allocate_named(device, kind, size, None).ok_or(MemoryError::OutOfMemory)
    }

    pub(crate) fn allocate_named(
        &self,
        device: u32,
        kind: Kind,
        size: u64,
        name: Option<&str>,
    ) -> Option<u64> {
        self.allocate_in(None, device, kind, size, name)
    }

    /// At `reserved` addresses, if there are any.
    fn allocate_in(
        &self,
        reserved: Option<u64>,
        device: u32,
        kind: Kind,
        size: u64,
        name: Option<&str>,
    ) -> Option<u64> {
        let mut table = self.table();
        if table
            .account(device, kind)
            .is_some_and(|(used, limit)| size > limit.saturating_sub(*used))
        {
            return None;
        }
        let buffer = Buffer::new(size)?;
        // The host writes its own memory unseen, and Rust copies a heap block's spare capacity.
        let is_tracked = self.settings.sanitize && kind == Kind::Device;
        let written = if is_tracked { Some(Buffer::new(size.div_ceil(8))?) } else { None };
        let start = if kind.has_host_address() {
            buffer.start().expose_provenance() as u64
        } else {
            let gap = if kind == Kind::Heap { HEAP_GAP } else { GAP };
            reserved.or_else(|| table.new_addresses(size, gap))?
        };
        table.account(device, kind).into_iter().for_each(|(used, _)| *used += size);
        let name = name.map_or_else(
            || table.next_name(),
            |name| format!("`{:#}`", rustc_demangle::demangle(name)),
        );
        Some(table.insert(
            Label { start, size, kind, device, name },
            buffer.start(),
            Backing::Heap(buffer),
            written,
        ))
    }

    /// Lets kernels use the host's own memory, at its own address.
    ///
    /// # Safety
    /// The bytes must stay valid until they are passed to [`Memory::free`] and no kernel is running.
    pub unsafe fn register(
        &self,
        device: u32,
        bytes: *mut u8,
        size: u64,
    ) -> Result<(), MemoryError> {
        let (mut table, start) = (self.table(), bytes as u64);
        let below_end = table.live.range(..start.saturating_add(size)).next_back();
        if let Some((_, other)) =
            below_end.filter(|(first, other)| *first + other.label.size > start)
        {
            return Err(MemoryError::BadAddress(format!("the range overlaps {}", other.label)));
        }
        let name = table.next_name();
        table.insert(
            Label { start, size, kind: Kind::Registered, device, name },
            bytes,
            Backing::Host,
            None,
        );
        Ok(())
    }

    /// Frees the allocation that starts at `address`, which must be of one of the `kinds`.
    pub fn free(&self, address: u64, kinds: &[Kind]) -> Result<(), MemoryError> {
        let mut table = self.table();
        let found =
            table.live.get(&address).filter(|found| kinds.contains(&found.label.kind)).cloned();
        let Some(allocation) = found else {
            drop(table);
            return Err(MemoryError::BadAddress(self.describe(address)));
        };
        let label = &allocation.label;
        allocation.is_freed.store(true, Relaxed);
        table.live.remove(&address);
        table.domains.remove(&address);
        table
            .account(label.device, label.kind)
            .into_iter()
            .filter(|_| !matches!(allocation.backing, Backing::Mapped(_)))
            .for_each(|(used, _)| *used -= label.size);
        table.freed.truncate(REMEMBERED - 1);
        table.freed.push_front(label.clone());
        Ok(())
    }

    /// How much of a device's memory is not allocated.
    pub fn free_bytes(&self, device: u32) -> u64 {
        self.settings.card.memory_bytes - self.table().usage(device).bytes
    }

    /// How much a device's kernels may `malloc`.
    pub fn heap_limit(&self, device: u32) -> u64 {
        self.table().usage(device).heap_limit
    }

    /// Sets that, up to the size of the device's memory.
    pub fn set_heap_limit(&self, device: u32, bytes: u64) {
        self.table().usage(device).heap_limit = bytes.min(self.settings.card.memory_bytes);
    }

    /// The kind of the allocation that holds `address`, if one does.
    pub fn kind_at(&self, address: u64) -> Option<Kind> {
        self.find(address).map(|allocation| allocation.label.kind)
    }

    #[doc(hidden)]
    pub fn device_at(&self, address: u64) -> Option<u32> {
        self.find(address).map(|allocation| allocation.label.device)
    }

    /// Fails unless one allocation holds all of a range.
    #[doc(hidden)]
    pub fn check(&self, address: u64, length: u64) -> Result<(), MemoryError> {
        self.span(address, length).map(drop)
    }

    /// Fails unless an allocation of one of the `kinds` starts there.
    #[doc(hidden)]
    pub fn check_start(&self, address: u64, kinds: &[Kind]) -> Result<(), MemoryError> {
        let found =
            self.table().live.get(&address).is_some_and(|it| kinds.contains(&it.label.kind));
        if found { Ok(()) } else { Err(MemoryError::BadAddress(self.describe(address))) }
    }

    pub(crate) fn find(&self, address: u64) -> Option<Arc<Allocation>> {
        let table = self.table();
        table
            .live
            .range(..=address)
            .next_back()
            .map(|(_, found)| found)
            .filter(|it| it.contains(address))
            .cloned()
    }

    /// The allocation nearest to an address, and whether it has been freed.
    pub(crate) fn nearest(&self, address: u64) -> Option<(Label, bool)> {
        let table = self.table();
        let neighbours =
            [table.live.range(..=address).next_back(), table.live.range(address..).next()];
        let live =
            neighbours.into_iter().flatten().map(|(_, allocation)| (&allocation.label, false));
        let distance = |label: &Label| {
            label
                .start
                .saturating_sub(address)
                .max(address.saturating_sub(label.start + label.size))
        };
        let all = live.chain(table.freed.iter().map(|label| (label, true)));
        let near = all.filter(|(label, _)| {
            distance(label) < if label.kind == Kind::Device { GAP } else { HEAP_GAP }
        });
        near.min_by_key(|(label, _)| distance(label))
            .map(|(label, is_freed)| (label.clone(), is_freed))
    }

    /// Where an address is, in words.
    pub(crate) fn describe(&self, address: u64) -> String {
        match self.nearest(address) {
            None => format!("the address {address:#x} is in no allocation"),
            Some((label, is_freed)) => {
                let offset = address.wrapping_sub(label.start).cast_signed();
                let fate = if is_freed { ", which has been freed" } else { "" };
                format!("the address is at offset {offset} of {label}{fate}")
            }
        }
    }

    /// The allocation that holds all of a range, and the range's offset in it.
    pub(crate) fn span(
        &self,
        address: u64,
        length: u64,
    ) -> Result<(Arc<Allocation>, u64), MemoryError> {
        let found =
            self.find(address).map(|allocation| (address - allocation.label.start, allocation));
        match found {
            Some((offset, allocation)) if length <= allocation.label.size - offset => {
                Ok((allocation, offset))
            }
            _ => Err(MemoryError::BadAddress(format!(
                "{length} bytes do not fit: {}",
                self.describe(address)
            ))),
        }
    }

    /// Copies from the host.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        let (to, offset) = self.span(address, bytes.len() as u64)?;
        // SAFETY: the range is inside the allocation.
        unsafe { Racy::new(to.bytes.add(offset as usize), bytes.len()) }.write(bytes);
        to.mark_written(offset..offset + bytes.len() as u64);
        Ok(())
    }

    /// Copies to the host.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryError> {
        let (from, offset) = self.span(address, bytes.len() as u64)?;
        // SAFETY: the range is inside the allocation.
        unsafe { Racy::new(from.bytes.add(offset as usize), bytes.len()) }.read(bytes);
        Ok(())
    }

    /// Copies between two allocations. What was never written stays so in the copy.
    pub fn copy(&self, to: u64, from: u64, length: u64) -> Result<(), MemoryError> {
        let ((to, start), (from, source)) = (self.span(to, length)?, self.span(from, length)?);
        let mut piece = vec![0; PIECE_BYTES.min(length as usize)];
        let pieces = (length as usize).div_ceil(PIECE_BYTES);
        for number in 0..pieces {
            // Should the ranges overlap, each byte is read before it is overwritten.
            let at = PIECE_BYTES * if start > source { pieces - 1 - number } else { number };
            let piece = &mut piece[..PIECE_BYTES.min(length as usize - at)];
            // SAFETY: both ranges are inside their allocations.
            unsafe {
                Racy::new(from.bytes.add(source as usize + at), piece.len()).read(piece);
                Racy::new(to.bytes.add(start as usize + at), piece.len()).write(piece);
            }
        }
        if from.is_all_written(source..source + length) {
            to.mark_written(start..start + length);
        } else {
            let written = (0..length).filter(|i| !from.is_untouched(source + i..source + i + 1));
            written.for_each(|i| to.mark_written(start + i..start + i + 1));
        }
        Ok(())
    }

    /// Writes `count` copies of a value of `N` bytes.
    pub fn fill<const N: usize>(
        &self,
        address: u64,
        value: [u8; N],
        count: u64,
    ) -> Result<(), MemoryError> {
        let length = count.saturating_mul(N as u64);
        let (to, offset) = self.span(address, length)?;
        let piece = value.repeat(PIECE_BYTES.min(count as usize));
        for at in (0..length as usize).step_by(piece.len().max(1)) {
            let piece = &piece[..piece.len().min(length as usize - at)];
            // SAFETY: the range is inside the allocation.
            unsafe { Racy::new(to.bytes.add(offset as usize + at), piece.len()) }.write(piece);
        }
        to.mark_written(offset..offset + length);
        Ok(())
    }
}
