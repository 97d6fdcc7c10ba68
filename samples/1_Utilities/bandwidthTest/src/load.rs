//! The copies that run at one time: in one direction or both, on one GPU or on all.

use crate::{
    host_buffer::Memory,
    transfer::{Direction, Transfer},
};
use cust::stream::{Stream, StreamFlags};
use sdk::{Error, Gpu, Result, Timer};
use std::{
    io,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

/// A lane waits for its stream after about this many bytes.
const BATCH_BYTES: usize = 32 << 20;

/// One transfer, with a stream of its own.
struct Lane<'a> {
    gpu: &'a Gpu,
    stream: Stream,
    transfer: Transfer<'a>,
}

pub struct Load<'a>(Vec<Lane<'a>>);

impl<'a> Load<'a> {
    pub fn new(
        gpus: &'a [Gpu],
        direction: Direction,
        memory: Memory,
        pattern: &'a [u8],
    ) -> Result<Self> {
        let mut lanes = Vec::new();
        for gpu in gpus {
            gpu.make_current()?;
            for transfer in Transfer::all(direction, memory, pattern)? {
                lanes.push(Lane {
                    gpu,
                    stream: Stream::new(StreamFlags::DEFAULT, None)?,
                    transfer,
                });
            }
        }
        Ok(Self(lanes))
    }

    /// Each GPU's GB/s in copies of `size` bytes, which are checked. A lone lane has a timer, which `set_up` sets.
    /// Several repeat their copies for a `window`.
    pub fn rates(
        &mut self,
        size: usize,
        set_up: impl Fn(Timer) -> Timer,
        window: Duration,
    ) -> Result<Vec<f64>> {
        self.0.iter_mut().try_for_each(|lane| {
            lane.gpu.make_current().and_then(|()| lane.transfer.poison(size))
        })?;
        let copies_a_second = match &mut self.0[..] {
            [Lane { gpu, transfer, .. }] => {
                // SAFETY: the timer waits for the stream.
                let time =
                    set_up(gpu.timer()).median(|| unsafe { transfer.queue(size, gpu.stream()) })?;
                vec![time.as_secs_f64().recip()]
            }
            _ => self.run_together(size, window)?,
        };
        self.0.iter().try_for_each(|lane| {
            lane.gpu.make_current().and_then(|()| lane.transfer.check(size))
        })?;

        let lanes = Vec::from_iter(self.0.iter().zip(copies_a_second));
        let of_gpus = lanes.chunk_by(|(a, _), (b, _)| a.gpu.info().index == b.gpu.info().index);
        let rate = |(lane, copies): &(&Lane, f64)| copies * lane.transfer.traffic(size) / 1e9;
        Ok(of_gpus.map(|lanes| lanes.iter().map(rate).sum()).collect())
    }

    /// Each lane's copies a second. All copy from before the first is timed until after the last is, so none is
    /// timed on a link that it has to itself. Each has a thread, since a copy of pageable memory blocks.
    fn run_together(&mut self, size: usize, window: Duration) -> Result<Vec<f64>> {
        let [unready, untimed] = [self.0.len(); 2].map(AtomicUsize::new);
        let (has_failed, batch) = (AtomicBool::new(false), (BATCH_BYTES / size).clamp(1, 100));
        let run = |Lane { gpu, stream, transfer }: &mut Lane| {
            gpu.make_current()?;
            let mut copy = || {
                // SAFETY: the stream is waited for next.
                let queued = (0..batch).try_for_each(|_| unsafe { transfer.queue(size, stream) });
                stream.synchronize().map_err(Error::from).and(queued)
            };
            let arrive_and_copy = |others: &AtomicUsize, copy: &mut dyn FnMut() -> Result| {
                others.fetch_sub(1, Relaxed);
                while others.load(Relaxed) > 0 && !has_failed.load(Relaxed) {
                    copy()?;
                }
                Result::Ok(())
            };
            copy()?; // a warm-up
            arrive_and_copy(&unready, &mut copy)?;
            let (began, mut copies) = (Instant::now(), 0);
            while copies == 0 || began.elapsed() < window {
                copies += copy().map(|()| batch)?;
            }
            let rate = copies as f64 / began.elapsed().as_secs_f64();
            arrive_and_copy(&untimed, &mut copy).map(|()| rate)
        };
        let stop = || has_failed.store(true, Relaxed);
        thread::scope(|scope| {
            let start = |lane| {
                thread::Builder::new().spawn_scoped(scope, || run(lane).inspect_err(|_| stop()))
            };
            let threads = self
                .0
                .iter_mut()
                .map(start)
                .collect::<io::Result<Vec<_>>>()
                .inspect_err(|_| stop())?;
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a thread has panicked"))
                .collect()
        })
    }
}

impl Drop for Load<'_> {
    fn drop(&mut self) {
        for lane in self.0.drain(..) {
            let _ = lane.gpu.make_current(); // so that its buffers are freed on their own device
        }
    }
}
