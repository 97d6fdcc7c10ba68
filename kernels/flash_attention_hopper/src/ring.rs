//! A ring of tiles in shared memory, which the producer fills and the consumers empty.

use support::{
    Unroll,
    hopper::{Barrier, ROW_BYTES, TensorMap, attention::PANEL_BYTES},
    memory::SharedAddress,
    warp,
};

/// The warps that read each tile.
const CONSUMERS: u32 = 8;

/// One thread's view of `PLACES` tiles, whose rows have `8 * N` elements. Each place has two barriers: one
/// says that it is full, and the other that it is empty.
#[derive(Clone, Copy)]
pub struct Ring<const N: usize, const PLACES: usize> {
    tiles: SharedAddress,
    barriers: SharedAddress,
    /// How many tiles this thread is done with.
    count: u32,
}

impl<const N: usize, const PLACES: usize> Ring<N, PLACES> {
    pub const TILE_BYTES: usize = 16 * N / ROW_BYTES * PANEL_BYTES;

    /// The tiles start at a multiple of 1024, and the barriers take 16 bytes for each.
    #[inline(always)]
    pub fn new(tiles: SharedAddress, barriers: SharedAddress) -> Self {
        Self { tiles, barriers, count: 0 }
    }

    /// One thread does this, before a barrier of the block.
    #[inline(always)]
    pub unsafe fn init(self) {
        for count in (0..PLACES as u32).unroll() {
            let (_, full, empty) = Self { count, ..self }.place();
            // SAFETY: the barriers are the ring's own.
            unsafe {
                full.init(1);
                empty.init(CONSUMERS);
            }
        }
    }

    /// The producer waits for room, and orders the tile that starts at `row`.
    #[inline(always)]
    pub unsafe fn fill(&mut self, map: *const TensorMap, row: u32) {
        let (tile, full, empty) = self.place();
        // SAFETY: every consumer has released the place, or it is new.
        unsafe {
            empty.wait(self.lap() + 1);
            full.arrive_expecting(Self::TILE_BYTES as u32);
            for panel in (0..Self::TILE_BYTES / PANEL_BYTES).unroll() {
                let corner = (row, (panel * ROW_BYTES / 2) as u32);
                TensorMap::copy(map, corner, tile + panel * PANEL_BYTES, full);
            }
        }
        self.count += 1;
    }

    /// A consumer waits for the next tile.
    #[inline(always)]
    pub unsafe fn acquire(&self) -> SharedAddress {
        let (tile, full, _) = self.place();
        // SAFETY: the barrier is the ring's own.
        unsafe { full.wait(self.lap()) };
        tile
    }

    /// A consumer's warp has finished with it.
    #[inline(always)]
    pub unsafe fn release(&mut self) {
        if warp::lane() == 0 {
            // SAFETY: the barrier is the ring's own.
            unsafe { self.place().2.arrive() };
        }
        self.count += 1;
    }

    #[inline(always)]
    fn lap(&self) -> u32 {
        self.count / PLACES as u32
    }

    #[inline(always)]
    fn place(&self) -> (SharedAddress, Barrier, Barrier) {
        let place = (self.count % PLACES as u32) as usize;
        let barriers = self.barriers + 16 * place;
        (self.tiles + place * Self::TILE_BYTES, Barrier(barriers), Barrier(barriers + 8))
    }
}
