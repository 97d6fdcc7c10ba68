//! One device's share of the simulation: it has every body's position, and moves some of the bodies.

use crate::{
    array::Array,
    system::{Precision, State},
};
use cust::{
    function::FunctionAttribute,
    prelude::{CopyDestination, DeviceBuffer, Module},
};
use nbody_kernels::{BODIES, Step, Vector, advance, potential, textbook::textbook};
use sdk::{Error, Flops, Gpu, Kernel, kernel, launch};
use std::ops::Range;
use support::Output;

type Advance<T> = unsafe fn(&[Vector<T>], *mut Vector<T>, *mut Vector<T>, Step);
pub type Textbook<T> = fn(&[Vector<T>], usize, Output<Vector<T>>, Output<Vector<T>>, Step);

/// The values of `--kernel`.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Choice {
    /// A thread for each body, and tiles in shared memory
    Textbook,
    /// Four bodies to a thread, with prefetching
    Tuned,
}

/// How the flags want the kernel run.
#[derive(Clone, Copy)]
pub struct Settings {
    pub kernel: Choice,
    pub block_size: Option<u32>,
    pub in_host_memory: bool,
}

pub struct Share<'a, T: Precision> {
    pub gpu: &'a Gpu,
    /// The bodies that it moves.
    pub own: Range<usize>,
    pub bodies: Array<Vector<T>>,
    pub velocities: Array<Vector<T>>,
    moved: Array<Vector<T>>,
    n: usize,
    module: &'a Module,
    advance: Kernel<'a, Advance<T>>,
    /// If that is the kernel to run.
    textbook: Option<Kernel<'a, Textbook<T>>>,
    threads: u32,
    /// How many bodies one launch takes: all, unless the card has a watchdog.
    per_launch: usize,
}

impl<'a, T: Precision> Share<'a, T> {
    pub fn new(
        gpu: &'a Gpu,
        module: &'a Module,
        state: &State<T>,
        own: Range<usize>,
        settings: Settings,
    ) -> sdk::Result<Self> {
        gpu.make_current()?;
        let (n, advance) = (state.bodies.len(), kernel!(module, advance::<T> as Advance<T>)?);
        let textbook = (settings.kernel == Choice::Textbook)
            .then(|| kernel!(module, textbook::<T> as Textbook<T>))
            .transpose()?;
        let function = textbook.as_ref().map_or(advance.function(), Kernel::function);
        let most = 1 << function.get_attribute(FunctionAttribute::MaxThreadsPerBlock)?.ilog2();
        let at_once = gpu.per_launch(Flops::of::<T>(T::FLOPS * n as f64)).min(own.len());
        // Large blocks are faster, as long as nearly every multiprocessor gets one.
        let each = (at_once / BODIES / gpu.info().multiprocessors as usize) as u32;
        let threads =
            settings.block_size.unwrap_or(1 << (each + each / 8).clamp(32, most.min(512)).ilog2());
        if threads > most {
            return Err(Error::new(format!(
                "--blockSize: this kernel's registers allow up to {most}"
            )));
        }
        let array = |values: &[Vector<T>]| Array::new(gpu, values, settings.in_host_memory);
        Ok(Self {
            gpu,
            own,
            bodies: array(&state.bodies)?,
            velocities: array(&state.velocities)?,
            moved: array(&vec![[f32::NAN.into(); 4]; n])?,
            n,
            module,
            advance,
            textbook,
            threads,
            per_launch: at_once.next_multiple_of(BODIES * threads as usize),
        })
    }

    /// Calls `launch` with each span of its own bodies, which the kernels see as `SPAN`.
    fn in_spans(&self, mut launch: impl FnMut(Range<usize>) -> sdk::Result) -> sdk::Result {
        self.own.clone().step_by(self.per_launch).try_for_each(|start| {
            let span = start..self.own.end.min(start + self.per_launch);
            if span.len() < self.n {
                self.module
                    .get_global(c"SPAN")?
                    .copy_from(&[span.start as u32, span.end as u32])?;
            }
            launch(span)
        })
    }

    /// Queues a step, after which only its own bodies' positions are up to date. Its device must be current.
    pub fn advance(&mut self, step: Step) -> sdk::Result {
        let (advance, threads, stream) = (&self.advance, self.threads, self.gpu.stream());
        // SAFETY: the host waits for the stream before it touches the arrays.
        let [bodies, mut moved, mut velocities] =
            [&self.bodies, &self.moved, &self.velocities].map(|array| unsafe { array.on_device() });
        self.in_spans(|span| match &self.textbook {
            Some(textbook) => {
                let arrays = [&bodies, &moved, &velocities];
                // SAFETY: the slices are of three arrays, which only this stream uses.
                unsafe { crate::textbook_step(self.gpu, textbook, threads, arrays, span, step) }
            }
            None => {
                let blocks = span.len().div_ceil(BODIES * threads as usize) as u32;
                let shared_bytes = threads * size_of::<Vector<T>>() as u32;
                // SAFETY: the arrays have one length, and the launch is as the kernel asks.
                unsafe { launch!(advance<<<blocks, threads, shared_bytes, stream>>>(&bodies, &mut moved, &mut velocities, step)) }
            }
        })?;
        std::mem::swap(&mut self.bodies, &mut self.moved);
        Ok(())
    }

    /// The potentials at its own bodies. Its device must be current and idle.
    pub fn potentials(&self) -> sdk::Result<Vec<T>> {
        let potential = kernel!(self.module, potential::<T>)?;
        // This kernel has no tiles, so from host memory it would fetch each body over the bus many times.
        let bodies = DeviceBuffer::from_slice(&self.bodies.read(0..self.n)?)?;
        let mut potentials = DeviceBuffer::from_slice(&vec![T::from(f32::NAN); self.n])?;
        self.in_spans(
            |span| launch!(potential<<<span.len().div_ceil(128), 128>>>(&bodies, &mut potentials)),
        )?;
        Ok(potentials.index(self.own.clone()).as_host_vec()?)
    }
}

impl<T: Precision> Drop for Share<'_, T> {
    /// The arrays are freed on their own device, and not under a running kernel.
    fn drop(&mut self) {
        let _ = self.gpu.make_current().and_then(|()| Ok(self.gpu.stream().synchronize()?));
    }
}
