//! Runs a grid: each worker thread takes the next block, and runs it a warp at a time.
//!
//! A worker normally holds one block, so memory does not grow with the grid. If that block is only
//! polling memory, it may be waiting for one that has not started: the worker then sets it aside and
//! takes another, up to as many as a GPU would hold at once.

mod access;
mod barrier;
mod block;
mod calls;
mod copies;
mod lanes;
mod printf;
mod shadow;
mod special;
mod system;
mod warp;
mod words;

pub use access::Access;
pub use lanes::{Lane, Lanes, each_lane, per_lane};
pub use special::Special;

use crate::{Fault, Kernel, Launch, allocation::Buffer, limits};
use block::{Block, Pause};
use std::{
    collections::VecDeque,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// What all the blocks of a launch share.
pub struct Grid<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a Launch<'a>,
    parameters: Parameters,
    next_block: AtomicU64,
    /// The lowest block that has faulted. Those below it go on, so that the report is always the same.
    first_faulty: AtomicU64,
    fault: Mutex<Option<Box<Fault>>>,
    executed: AtomicU64,
}

struct Parameters {
    bytes: Buffer,
    size: u32,
}

// SAFETY: the bytes are only read once they are filled.
unsafe impl Sync for Parameters {}

pub fn grid(kernel: &Kernel, launch: &Launch) -> Result<u64, Box<Fault>> {
    let places = &kernel.function().parameters;
    let size = places.last().map_or(0, |last| last.end);
    let bytes = Buffer::new(size.into()).expect("a few kilobytes");
    for (place, argument) in places.iter().zip(launch.arguments) {
        // SAFETY: the launch has been checked, so the argument is as long as its place.
        unsafe {
            bytes.start().add(place.start as usize).copy_from(argument.as_ptr(), argument.len())
        };
    }
    let grid = Grid {
        kernel,
        launch,
        parameters: Parameters { bytes, size },
        next_block: 0.into(),
        first_faulty: u64::MAX.into(),
        fault: None.into(),
        executed: 0.into(),
    };
    rayon::in_place_scope(|scope| {
        (1..grid.blocks().min(limits::multiprocessors().into()))
            .for_each(|_| scope.spawn(|_| grid.work()));
        grid.work();
    });
    grid.fault
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .map_or(Ok(grid.executed.into_inner()), Err)
}

impl Grid<'_> {
    fn blocks(&self) -> u64 {
        self.launch.grid.into_iter().map(u64::from).product()
    }

    fn threads(&self) -> u32 {
        self.launch.block.iter().product()
    }

    fn work(&self) {
        // Any one worker may end up with all the blocks that wait for each other.
        let capacity = self.kernel.settings().card.multiprocessors()
            * self.kernel.occupancy(self.threads(), self.launch.shared_bytes);
        let (mut polling, mut finished) = (VecDeque::<Block>::new(), None::<Block>);
        loop {
            let number =
                (polling.len() < capacity as usize).then(|| self.next_block.fetch_add(1, Relaxed));
            let number = number
                .filter(|&number| number < self.blocks().min(self.first_faulty.load(Relaxed)));
            let fresh = number.map(|number| {
                finished.take().unwrap_or_else(|| Block::new(self)).start(self, number)
            });
            let Some(mut block) = fresh.or_else(|| polling.pop_front()) else { return };

            let pause = block.run(self);
            self.executed.fetch_add(block.take_executed(), Relaxed);
            match pause {
                Ok(Pause::Polling) if self.first_faulty.load(Relaxed) == u64::MAX => {
                    polling.push_back(block);
                    std::thread::yield_now();
                }
                // After a fault, what it polls for may never come.
                Ok(Pause::Polling | Pause::Finished) => finished = Some(block),
                Err(fault) => {
                    let mut first = self.fault.lock().unwrap_or_else(PoisonError::into_inner);
                    if block.number() < self.first_faulty.fetch_min(block.number(), Relaxed) {
                        *first = Some(fault);
                    }
                }
            }
        }
    }
}

/// The x, y and z of the element with this number in a block or grid of that size.
fn coordinates(number: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}
