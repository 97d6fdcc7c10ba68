//! Who last used each byte of memory.
//!
//! A page's shadow is made when it is first touched, and is only as fine as its accesses have been: one
//! cell for a page that has only been copied, and one for each word of an array of words.

use super::Stamp;
use std::{
    ops::Range,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

pub const PAGE_BYTES: usize = 1024;
const PAGES_IN_CHUNK: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The last plain write.
    write: Stamp,
    /// Two of the reads and atomics since then, as far apart as can be, so that what is ordered after
    /// both is likely to be after all.
    others: [Stamp; 2],
}

impl Cell {
    pub fn is_unwritten(&self) -> bool {
        self.write == Stamp::default()
    }

    /// Adds an access, or returns the one that it races with. `is_known` tells which precede it.
    #[inline(always)]
    pub fn record(
        &mut self,
        this: Stamp,
        mut is_known: impl FnMut(Stamp) -> bool,
    ) -> Result<(), Stamp> {
        if !is_known(self.write) {
            return Err(self.write);
        }
        let [first, second] = self.others;
        let known = [is_known(first), is_known(second)];
        if !known[0] && this.conflicts_with(first) {
            return Err(first);
        }
        if !known[1] && this.conflicts_with(second) {
            return Err(second);
        }
        if this.writes() && !this.is_atomic() {
            *self = Self { write: this, ..Self::default() };
            return Ok(());
        }
        if this.writes() && self.is_unwritten() {
            self.write = Stamp::ANCIENT;
        }
        let is_redundant = |other: Stamp| other.serial == 0 || this.is_same_kind(other);
        match known {
            [true, true] => self.others[usize::from(!is_redundant(first))] = this,
            [true, false] => self.others[0] = this,
            [false, false] if first.distance(this) < first.distance(second) => {}
            [false, _] => self.others[1] = this,
        }
        Ok(())
    }

    /// Lets an access stand for the atomic writes of other threads before it.
    pub fn supersede_atomic_writes(&mut self, this: Stamp) {
        let is_superseded = |other: &&mut Stamp| other.writes() && other.distance(this) > 0;
        self.others.iter_mut().filter(is_superseded).for_each(|other| *other = this);
    }
}

pub struct Page {
    /// A power of two, up to [`PAGE_BYTES`].
    bytes: u32,
    /// A cell stands for 2 to this power bytes. It is above any alignment until there are cells.
    grain: u32,
    cells: Box<[Cell]>,
}

impl Page {
    /// The pages for that many bytes.
    pub fn for_bytes(bytes: usize) -> impl Iterator<Item = Self> {
        (0..bytes).step_by(PAGE_BYTES).map(move |start| Self {
            bytes: PAGE_BYTES.min((bytes - start).next_power_of_two()) as u32,
            grain: u32::MAX,
            cells: Box::default(),
        })
    }

    /// The cells that stand for exactly these bytes of the page.
    #[inline(always)]
    pub fn cells(&mut self, Range { start, end }: Range<usize>) -> &mut [Cell] {
        let alignment = (start | end).trailing_zeros();
        if alignment < self.grain {
            self.refine(alignment);
        }
        &mut self.cells[start >> self.grain..end >> self.grain]
    }

    /// A cell for each of 32 neighbouring accesses of that size, if the page has them so.
    #[inline(always)]
    pub fn row(&mut self, start: usize, bytes: u32) -> Option<&mut [Cell; 32]> {
        (self.grain == bytes.trailing_zeros()).then_some(())?;
        self.cells.get_mut(start >> self.grain..)?.first_chunk_mut()
    }

    #[cold]
    fn refine(&mut self, grain: u32) {
        let old = |index: usize| (index << grain).checked_shr(self.grain).map(|at| self.cells[at]);
        let cells = (0..self.bytes as usize >> grain).map(|index| old(index).unwrap_or_default());
        (self.cells, self.grain) = (cells.collect(), grain);
    }

    pub fn clear(&mut self) {
        self.cells.fill(Cell::default());
    }
}

type Chunk = Box<[Mutex<Page>]>;

/// An allocation's pages.
pub struct GlobalShadow {
    bytes: usize,
    chunks: Box<[OnceLock<Chunk>]>,
}

impl GlobalShadow {
    pub fn new(bytes: usize) -> Self {
        let chunks = (0..bytes).step_by(PAGES_IN_CHUNK * PAGE_BYTES).map(|_| OnceLock::new());
        Self { bytes, chunks: chunks.collect() }
    }

    pub fn page(&self, number: usize) -> MutexGuard<'_, Page> {
        let chunk = self.chunks[number / PAGES_IN_CHUNK].get_or_init(|| {
            let start = (number - number % PAGES_IN_CHUNK) * PAGE_BYTES;
            Page::for_bytes(self.bytes - start).take(PAGES_IN_CHUNK).map(Mutex::new).collect()
        });
        chunk[number % PAGES_IN_CHUNK].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
