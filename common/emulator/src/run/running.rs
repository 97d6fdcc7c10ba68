//! A grid that has been started. It runs in time slices, so that other work can come between them.

use super::{Grid, Request, children::Children, interrupt::Interrupt, whereabouts, worker::Worker};
use crate::{
    Fault, FaultKind, Kernel, Launch, Profile,
    allocation::Buffer,
    limits,
    sanitizer::{Actor, Command, Turn},
};
use std::{
    io::{self, IsTerminal, Write},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

/// From then on, Ctrl-C first says where the threads are.
const LONG: Duration = Duration::from_millis(300);
/// A terminal is told then, and again each time that the run has lasted four times as long.
const VERY_LONG: Duration = Duration::from_secs(10);

/// A small grid is through by then, and starts no thread.
const HEAD_START: Duration = Duration::from_micros(200);

/// How long other blocks go on after a finding, which may have made their loops endless.
const MOST_OVERTIME: Duration = Duration::from_secs(3);

/// How a time slice ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// Every thread has exited, after this many instructions in all.
    Finished(u64),
    /// There is more to do.
    Busy,
    /// Some threads are polling memory, perhaps for a write by other work.
    Polling,
}

/// What the workers share.
pub struct Shared {
    pub parameters: Parameters,
    pub next_block: AtomicU64,
    /// How many blocks the card holds at once, and how many it does now.
    pub capacity: u32,
    pub resident: AtomicU32,
    /// The lowest block that has faulted. Those below it go on, so that the same one is reported.
    pub first_faulty: AtomicU64,
    fault: Mutex<Option<Box<Fault>>>,
    /// The lowest block that has read uninitialised memory.
    first_suspect: AtomicU64,
    suspicion: Mutex<Option<Box<Fault>>>,
    /// What the sanitizer knows it as, if it is on.
    pub command: Option<Arc<Command>>,
    pub children: Mutex<Children>,
}

fn keep_first(first: &AtomicU64, kept: &Mutex<Option<Box<Fault>>>, block: u64, fault: Box<Fault>) {
    let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
    if block < first.fetch_min(block, Relaxed) {
        *kept = Some(fault);
    }
}

impl Shared {
    pub fn report(&self, block: u64, fault: Box<Fault>) {
        keep_first(&self.first_faulty, &self.fault, block, fault);
    }

    pub fn suspect(&self, block: u64, fault: Box<Fault>) {
        keep_first(&self.first_suspect, &self.suspicion, block, fault);
    }

    /// Whether another uninitialised read in this block would add nothing.
    pub fn suspects(&self, block: u64) -> bool {
        self.first_suspect.load(Relaxed) <= block
    }

    /// A race explains an uninitialised read, which explains any other fault.
    fn take_fault(&self) -> Option<Box<Fault>> {
        let [fault, suspicion] = [&self.fault, &self.suspicion]
            .map(|kept| kept.lock().unwrap_or_else(PoisonError::into_inner).take());
        if fault.as_ref().is_some_and(|it| it.kind == FaultKind::Race) {
            fault
        } else {
            suspicion.or(fault)
        }
    }
}

pub struct Parameters {
    pub bytes: Buffer,
    pub size: u32,
}

// SAFETY: the bytes are only read once they are filled.
unsafe impl Sync for Parameters {}
// SAFETY: it owns them.
unsafe impl Send for Parameters {}

impl Parameters {
    fn new(kernel: &Kernel, arguments: &[&[u8]]) -> Self {
        let places = &kernel.function().parameters;
        let size = places.last().map_or(0, |last| last.end);
        let bytes = Buffer::new(size.into()).expect("a few kilobytes");
        for (place, argument) in places.iter().zip(arguments) {
            // SAFETY: the launch has been checked, so the argument is as long as its place.
            unsafe {
                bytes.start().add(place.start as usize).copy_from(argument.as_ptr(), argument.len())
            };
        }
        Self { bytes, size }
    }
}

/// A grid that has been started.
pub struct Running {
    kernel: Kernel,
    grid: [u32; 3],
    block: [u32; 3],
    cluster: Option<[u32; 3]>,
    shared_bytes: u32,
    shared: Shared,
    workers: Vec<Worker>,
    spent: Duration,
    /// How long it has run since its first finding.
    overtime: Duration,
    next_notice: Duration,
}

impl Running {
    /// The launch must have been checked.
    pub(crate) fn new(kernel: &Kernel, launch: &Launch, turn: Option<Arc<Turn>>) -> Self {
        let blocks: u64 = launch.grid.into_iter().map(u64::from).product();
        let workers = blocks.min(limits::multiprocessors().into());
        let occupancy = kernel.occupancy(launch.block.iter().product(), launch.shared_bytes);
        let command = kernel.settings().sanitize.then(|| {
            let (name, program) = (kernel.name().into(), kernel.shared_program());
            let actor = Actor::Kernel { name, program, grid: launch.grid, block: launch.block };
            kernel.globals().memory.history().begin(actor, blocks, turn)
        });
        Self {
            kernel: kernel.clone(),
            grid: launch.grid,
            block: launch.block,
            cluster: launch.cluster,
            shared_bytes: launch.shared_bytes,
            shared: Shared {
                parameters: Parameters::new(kernel, launch.arguments),
                next_block: 0.into(),
                capacity: (kernel.settings().card.multiprocessors() * occupancy.max(1))
                    .max(kernel.cluster(launch).iter().product()),
                resident: 0.into(),
                first_faulty: u64::MAX.into(),
                fault: None.into(),
                first_suspect: u64::MAX.into(),
                suspicion: None.into(),
                command,
                children: Mutex::default(),
            },
            workers: (0..workers).map(|_| Worker::new(kernel, launch)).collect(),
            spent: Duration::ZERO,
            overtime: Duration::ZERO,
            next_notice: VERY_LONG,
        }
    }

    /// Its counts so far, if it was launched to be profiled.
    pub fn profile(&self) -> Option<Profile> {
        let by_op = self.workers.iter().flat_map(|worker| worker.counts.iter().enumerate());
        let (name, program) = (self.kernel.name(), self.kernel.program());
        (!self.workers[0].counts.is_empty())
            .then(|| Profile::new(name, [self.grid, self.block], program, by_op))
    }

    /// The grids that it has launched, which are to run in this order, each with all of its own before the
    /// next. They have turns if it has one, and is sanitized.
    pub fn into_children(self) -> Vec<(Request, Option<Arc<Turn>>)> {
        let children = self.shared.children.into_inner().unwrap_or_else(PoisonError::into_inner);
        let turn = self.shared.command.as_ref().and_then(|command| command.turn.as_ref());
        children.in_order(self.kernel.name(), turn)
    }

    /// Runs it for about that long. Of `launch` it uses only the listeners and `max_children`.
    pub fn resume(&mut self, launch: &Launch, slice: Duration) -> Result<Progress, Box<Fault>> {
        let launch = &Launch {
            grid: self.grid,
            block: self.block,
            cluster: self.cluster,
            shared_bytes: self.shared_bytes,
            ..*launch
        };
        let (start, interrupt) = (Instant::now(), (self.spent > LONG).then(Interrupt::hold));
        let grid =
            &Grid { kernel: &self.kernel, launch, shared: &self.shared, slice_end: start + slice };
        if self.spent.is_zero() {
            self.workers[0].work(&Grid { slice_end: start + HEAD_START.min(slice), ..*grid });
        }
        work_in_parallel(&mut self.workers, grid);
        self.spent += start.elapsed();

        let (workers, spent) = (&self.workers, self.spent);
        let tell = || drop(writeln!(io::stderr(), "{}", whereabouts::notice(grid, workers, spent)));
        if let Some(interrupt) = interrupt {
            interrupt.release(tell);
        }
        let last = grid.blocks().min(self.shared.first_faulty.load(Relaxed));
        if self.shared.next_block.load(Relaxed) >= last && workers.iter().all(Worker::is_idle) {
            let fault = self.shared.take_fault();
            let executed = workers.iter().map(|worker| worker.executed).sum();
            return fault.map_or(Ok(Progress::Finished(executed)), Err);
        }
        let has_finding =
            self.shared.suspects(u64::MAX - 1) || self.shared.first_faulty.load(Relaxed) < u64::MAX;
        self.overtime += if has_finding { start.elapsed() } else { Duration::ZERO };
        let passed_limit = self.kernel.settings().time_limit.filter(|&limit| spent > limit);
        if (self.overtime > MOST_OVERTIME || passed_limit.is_some())
            && let Some(fault) = self.shared.take_fault()
        {
            return Err(fault);
        }
        if let Some(limit) = passed_limit {
            return Err(whereabouts::timeout(grid, workers, limit));
        }
        if spent > self.next_notice && io::stderr().is_terminal() {
            self.next_notice = 4 * spent;
            tell();
        }
        Ok(if workers.iter().any(Worker::is_polling) { Progress::Polling } else { Progress::Busy })
    }
}

/// On threads of its own: those of a shared pool may all be the program's, and be waiting for this grid.
fn work_in_parallel(workers: &mut [Worker], grid: &Grid) {
    let unstarted = grid.blocks().saturating_sub(grid.shared.next_block.load(Relaxed));
    let busy = workers.iter().filter(|worker| !worker.is_idle()).count() as u64;
    let threads = (busy + unstarted).min(workers.len() as u64);
    let workers = Mutex::new(workers.iter_mut());
    let next = || workers.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || std::iter::from_fn(next).for_each(|worker| worker.work(grid));
    thread::scope(|scope| {
        // The others take the share of one that cannot start.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
}
