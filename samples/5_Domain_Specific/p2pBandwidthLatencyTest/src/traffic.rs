//! Times the copies between two GPUs, and checks what arrived.

use crate::station::Station;
use cust::event::{Event, EventFlags};
use p2p_bandwidth_latency_kernels::Word;
use sdk::{Buffer, Result, StreamExt};
use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

/// How long each pair is timed. Eight GPUs make 64 pairs for each matrix.
const BUDGET: Duration = Duration::from_millis(20);
/// How long a stream is held back at most, in case the driver waits for it to take the next copy.
const HOLD: Duration = Duration::from_millis(100);

/// Which end of a copy does the work: the first of a pair, which is a matrix's row.
#[derive(Clone, Copy)]
pub enum Initiator {
    Writer,
    Reader,
}

/// Buffers of one size on every GPU.
pub struct Traffic<'a> {
    stations: &'a [Station<'a>],
    sources: Vec<Buffer<Word>>,
    /// For a copy, and for one in the other direction.
    destinations: [Vec<Buffer<Word>>; 2],
    with_kernel: bool,
    seed: u64,
}

impl<'a> Traffic<'a> {
    pub fn new(
        stations: &'a [Station<'a>],
        words: usize,
        with_kernel: bool,
        seed: u64,
    ) -> Result<Self> {
        let buffers = || stations.iter().map(|it| it.gpu.zeros(words)).collect::<Result<Vec<_>>>();
        let mut this = Self {
            stations,
            sources: buffers()?,
            destinations: [buffers()?, buffers()?],
            with_kernel,
            seed,
        };
        for (at, station) in stations.iter().enumerate() {
            let key = this.key(at);
            station.fill(&mut this.sources[at], key)?;
        }
        Ok(this)
    }

    /// Each source has a pattern of its own.
    fn key(&self, source: usize) -> u64 {
        self.seed.wrapping_add(source as u64)
    }

    /// Calls `copy`, which must wait for its work. The first of the `routes`, each from one GPU to another, is to
    /// fill a first destination, and the second a second.
    fn checked<T>(
        &mut self,
        routes: &[[usize; 2]],
        copy: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let stale = self.key(self.stations.len());
        for (&[_, to], destinations) in routes.iter().zip(&mut self.destinations) {
            self.stations[to].fill(&mut destinations[to], stale)?;
        }
        let result = copy(self)?;
        for (&[from, to], destinations) in routes.iter().zip(&self.destinations) {
            let [source, destination] = [from, to].map(|at| self.stations[at].gpu.info().index);
            let what = format!("the copy from device {source} to device {destination}");
            self.stations[to].check(&what, &destinations[to], self.key(from))?;
        }
        Ok(result)
    }

    /// Queues one copy on the first stream of GPU `by`.
    ///
    /// # Safety
    /// The other streams must leave both buffers alone until it is done. `is_direct` says that `by` can access them.
    unsafe fn queue(&mut self, by: usize, [from, to]: [usize; 2], is_direct: bool) -> Result {
        let (station, with_kernel) = (&self.stations[by], self.with_kernel && is_direct);
        // SAFETY: as the caller promises.
        unsafe {
            station.queue_copy(
                &mut self.destinations[0][to],
                &self.sources[from],
                station.gpu.stream(),
                with_kernel,
            )
        }
    }

    /// In GB/s. Within one GPU the bytes count twice, since the same memory is read and written.
    fn rate(&self, [i, j]: [usize; 2], copies: usize, time: Duration) -> f64 {
        let bytes = copies * if i == j { 2 } else { 1 } * self.sources[i].len() * size_of::<Word>();
        bytes as f64 / time.as_secs_f64() / 1e9
    }

    pub fn one_way(
        &mut self,
        pair: [usize; 2],
        initiator: Initiator,
        is_direct: bool,
    ) -> Result<f64> {
        let (route, timer) =
            (initiator.route(pair), self.stations[pair[0]].gpu.timer().within(BUDGET));
        let time = self.checked(&[route], |this| {
            // SAFETY: every other stream is idle, and the timer waits for this one.
            timer.median(|| unsafe { this.queue(pair[0], route, is_direct) })
        })?;
        Ok(self.rate(pair, 1, time))
    }

    /// Each writes to the other at the same time.
    pub fn both_ways(&mut self, [i, j]: [usize; 2], is_direct: bool) -> Result<f64> {
        let (near, far) = (&self.stations[i], &self.stations[j]);
        let event_of = |it: &Station| {
            it.gpu.make_current().and_then(|()| Ok(Event::new(EventFlags::DISABLE_TIMING)?))
        };
        let (joined, forked) = (event_of(far)?, event_of(near)?);
        let (stream, other, with_kernel) =
            (near.gpu.stream(), &far.second_stream, self.with_kernel && is_direct);
        // The timer sees one stream, so the other forks from that and joins it again.
        let exchange = |this: &mut Self| {
            forked.record(stream)?;
            // SAFETY: the two copies write different buffers, which neither reads, and the timer waits for both.
            unsafe { this.queue(i, [i, j], is_direct) }?;
            far.gpu.make_current()?;
            other.wait_for(&forked)?;
            // SAFETY: as above.
            unsafe {
                far.queue_copy(&mut this.destinations[1][i], &this.sources[j], other, with_kernel)
            }?;
            joined.record(other)?;
            near.gpu.make_current()?;
            stream.wait_for(&joined)
        };
        let time = self.checked(&[[i, j], [j, i]], |this| {
            near.gpu.timer().within(BUDGET).median(|| exchange(this))
        })?;
        Ok(self.rate([i, j], 2, time))
    }

    /// The time that a copy takes the GPU, and the time that the host takes to queue one.
    pub fn latency(
        &mut self,
        pair: [usize; 2],
        initiator: Initiator,
        is_direct: bool,
        repeats: u32,
    ) -> Result<[Duration; 2]> {
        let (route, gpu) = (initiator.route(pair), self.stations[pair[0]].gpu);
        gpu.make_current()?;
        let (start, stop, stream) =
            (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?, gpu.stream());
        self.checked(&[route], |this| {
            // SAFETY: every other stream is idle, and this one is waited for below.
            let mut queue = || unsafe { this.queue(pair[0], route, is_direct) };
            queue().and_then(|()| gpu.synchronize())?; // a warm-up

            // The host is slower than the GPU, so the stream is held back until all the copies are in it.
            let mut measure = |hold: Duration| {
                let (release, released) = mpsc::channel::<()>();
                stream.then_call(move || _ = released.recv_timeout(hold))?;
                start.record(stream)?;
                let began = Instant::now();
                (0..repeats).try_for_each(|_| queue())?;
                let on_host = began.elapsed();
                stop.record(stream)?;
                drop(release);
                stop.synchronize()?;
                Result::Ok([stop.elapsed(&start)?, on_host])
            };
            let times = match measure(HOLD)? {
                [_, on_host] if on_host > HOLD / 2 => measure(Duration::ZERO)?, // the hold held up the host too
                times => times,
            };
            Ok(times.map(|time| time / repeats))
        })
    }
}

impl Initiator {
    /// The source and the destination.
    fn route(self, [initiator, other]: [usize; 2]) -> [usize; 2] {
        match self {
            Self::Writer => [initiator, other],
            Self::Reader => [other, initiator],
        }
    }
}
