//! Times work on a stream.

use crate::{Gpu, Result, served, tally};
use cust::event::{Event, EventFlags};
use std::time::{Duration, Instant};

const BUDGET: Duration = Duration::from_millis(300);

/// Events are coarse and a launch has latency, so short work is repeated to fill this much time.
const BATCH: Duration = Duration::from_millis(2);

/// Work this long is not run again: what a warm-up would save is lost in it.
const LONG: Duration = Duration::from_secs(2);

/// Measures work on a stream. [`Gpu::timer`](crate::Gpu::timer) makes one.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Timer<'a> {
    gpu: &'a Gpu,
    budget: Duration,
    long: Duration,
    host_clock: bool,
    /// Whether it only helps a sample to choose.
    is_brief: bool,
    repeats: Option<u32>,
    /// If the benchmark is to drive this timer, the device memory that was free at first.
    served: Option<usize>,
}

impl<'a> Timer<'a> {
    pub(crate) fn new(gpu: &'a Gpu, quick: bool, served: Option<usize>) -> Self {
        Self {
            gpu,
            budget: if quick { Duration::ZERO } else { BUDGET },
            // The emulator has no clocks to raise and no code to compile.
            long: if gpu.info().is_emulator { BATCH } else { LONG },
            host_clock: false,
            is_brief: false,
            repeats: None,
            served,
        }
    }

    /// Stops repeating after `budget`, if that is sooner than the usual 0.3 s.
    pub fn within(self, budget: Duration) -> Self {
        Self { budget: budget.min(self.budget), is_brief: self.is_brief || budget < BUDGET, ..self }
    }

    /// With a number, takes the mean of that many runs after the warm-up, however long they take.
    pub fn repeating(self, repeats: Option<u32>) -> Self {
        Self { repeats: repeats.map(|repeats| repeats.max(1)), ..self }
    }

    /// Reads the host's clock in place of device events.
    pub fn on_host_clock(self, host_clock: bool) -> Self {
        Self { host_clock, ..self }
    }

    /// The time of exactly one call of `work`, with no warm-up.
    pub fn once(self, work: impl FnOnce() -> Result) -> Result<Duration> {
        let (_entered, mut work) = (self.gpu.enter()?, Some(work));
        self.mean(1, &mut || work.take().map_or(Ok(()), |work| work()))
    }

    /// The median time of one call of `work`, which queues its work on the stream.
    pub fn median(self, mut work: impl FnMut() -> Result) -> Result<Duration> {
        let _entered = self.gpu.enter()?;
        self.median_of(&mut work)
    }

    /// Not generic, so that it is compiled once and not for every closure.
    fn median_of(self, work: &mut dyn FnMut() -> Result) -> Result<Duration> {
        let (mut warm_up, modules) = (|| self.mean(1, work), driver::modules_loaded());
        let warm_up = if self.is_brief { warm_up() } else { tally::count(warm_up) }?;
        if let Some(free_at_start) = self.served.filter(|_| !self.is_brief) {
            served::serve(free_at_start, |repeats| self.total(repeats, work))?;
            return Ok(warm_up);
        }
        if let Some(repeats) = self.repeats {
            return self.mean(repeats, work);
        }
        // A library compiles a kernel when it is first used, and that is not the work's time.
        let warm_up =
            if driver::modules_loaded() == modules { warm_up } else { self.mean(1, work)? };
        if warm_up > self.long {
            return Ok(warm_up);
        }
        let started = Instant::now();
        let single = self.mean(1, work)?;
        let repeats = (BATCH.div_duration_f64(single) as u32).clamp(1, 1000);
        let mut times = Vec::new();
        while started.elapsed() < self.budget {
            times.push(self.mean(repeats, work)?);
        }
        times.sort();
        Ok(times.get(times.len() / 2).copied().unwrap_or(single))
    }

    fn mean(self, repeats: u32, work: &mut dyn FnMut() -> Result) -> Result<Duration> {
        // Callers divide by the result.
        Ok((self.total(repeats, work)? / repeats).max(Duration::from_nanos(1)))
    }

    fn total(self, repeats: u32, work: &mut dyn FnMut() -> Result) -> Result<Duration> {
        let (start, stop) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);
        self.gpu.stream().synchronize()?;
        let host_start = Instant::now();
        start.record(self.gpu.stream())?;
        (0..repeats).try_for_each(|_| work())?;
        stop.record(self.gpu.stream())?;
        stop.synchronize()?;
        Ok(if self.host_clock { host_start.elapsed() } else { stop.elapsed(&start)? })
    }
}
