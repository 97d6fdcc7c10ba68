//! The bodies on the device.

use cust::{
    function::FunctionAttribute,
    prelude::{DeviceBuffer, Module},
};
use nbody_kernels::{BODIES, Number, Step, Vector, advance, potential};
use sdk::{Error, Gpu, Kernel, kernel, launch};

type Advance<T> = unsafe fn(&[Vector<T>], *mut Vector<T>, *mut Vector<T>, Step);
type Potential<T> = unsafe fn(&[Vector<T>], *mut T);

pub struct System<'a, T: Number> {
    gpu: &'a Gpu,
    threads: u32,
    kernels: (Kernel<'a, Advance<T>>, Kernel<'a, Potential<T>>),
    bodies: DeviceBuffer<Vector<T>>,
    moved: DeviceBuffer<Vector<T>>,
    velocities: DeviceBuffer<Vector<T>>,
}

fn widened<T: Number>(vectors: &DeviceBuffer<Vector<T>>) -> sdk::Result<Vec<Vector<f64>>> {
    Ok(vectors.as_host_vec()?.into_iter().map(|vector| vector.map(Into::into)).collect())
}

impl<'a, T: Number> System<'a, T> {
    pub fn new(
        gpu: &'a Gpu,
        module: &'a Module,
        bodies: &[Vector<T>],
        velocities: &[Vector<T>],
        block_size: Option<u32>,
    ) -> sdk::Result<Self> {
        let advance = kernel!(module, advance::<T> as Advance<T>)?;
        let most =
            1 << advance.function().get_attribute(FunctionAttribute::MaxThreadsPerBlock)?.ilog2();
        // Large blocks are faster, as long as nearly every multiprocessor gets one.
        let share = (bodies.len() / BODIES / gpu.info().multiprocessors as usize) as u32;
        let threads =
            block_size.unwrap_or(1 << (share + share / 8).clamp(32, most.min(512)).ilog2());
        if threads > most {
            return Err(Error::new(format!(
                "--blockSize: this kernel's registers allow up to {most}"
            )));
        }
        Ok(Self {
            gpu,
            threads,
            kernels: (advance, kernel!(module, potential::<T> as Potential<T>)?),
            bodies: DeviceBuffer::from_slice(bodies)?,
            moved: DeviceBuffer::from_slice(&vec![[f32::NAN.into(); 4]; bodies.len()])?,
            velocities: DeviceBuffer::from_slice(velocities)?,
        })
    }

    /// Queues a step.
    pub fn advance(&mut self, step: Step) -> sdk::Result {
        let Self { gpu, threads, kernels: (advance, _), bodies, moved, velocities } = self;
        let (blocks, stream) =
            (bodies.len().div_ceil(BODIES * *threads as usize) as u32, gpu.stream());
        let shared_bytes = *threads * size_of::<Vector<T>>() as u32;
        // SAFETY: the buffers have one length, and the launch is as the kernel asks.
        unsafe {
            launch!(advance<<<blocks, *threads, shared_bytes, stream>>>(&*bodies, &mut *moved, velocities, step))
        }?;
        std::mem::swap(bodies, moved);
        Ok(())
    }

    pub fn bodies(&self) -> sdk::Result<Vec<Vector<f64>>> {
        widened(&self.bodies)
    }

    pub fn velocities(&self) -> sdk::Result<Vec<Vector<f64>>> {
        widened(&self.velocities)
    }

    pub fn potentials(&self) -> sdk::Result<Vec<f64>> {
        let (potential, stream, n) = (&self.kernels.1, self.gpu.stream(), self.bodies.len());
        let mut potentials = DeviceBuffer::from_slice(&vec![T::from(f32::NAN); n])?;
        // SAFETY: each body has a place.
        unsafe {
            launch!(potential<<<n.div_ceil(128) as u32, 128, 0, stream>>>(&self.bodies, &mut potentials))
        }?;
        Ok(potentials.as_host_vec()?.into_iter().map(Into::into).collect())
    }

    /// The kinetic and the potential energy.
    pub fn energy(&self) -> sdk::Result<(f64, f64)> {
        let masses: Vec<f64> = self.bodies()?.iter().map(|body| body[3]).collect();
        let half_of = |values: Vec<f64>| {
            values.iter().zip(&masses).map(|(it, mass)| it * mass).sum::<f64>() / 2.0
        };
        let squares =
            self.velocities()?.iter().map(|it| it.iter().map(|part| part * part).sum()).collect();
        Ok((half_of(squares), half_of(self.potentials()?)))
    }
}
