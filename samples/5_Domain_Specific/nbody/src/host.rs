//! `--cpu`: the simulation in plain Rust, on all the host's cores, to compare a GPU's speed with.

use crate::system::{Precision, STANDSTILL, State, System, widened};
use nbody_kernels::{SOFTENING, Step, Vector};
use rayon::prelude::*;
use std::time::{Duration, Instant};

pub struct OnHost<T>(pub State<T>);

/// The offset from one body to another, and one over its softened length.
fn between<T: Precision>(from: &Vector<T>, to: &Vector<T>) -> ([T; 3], T) {
    let [x, y, z] = [0, 1, 2].map(|axis| to[axis] - from[axis]);
    let square: f64 = (x * x + y * y + z * z + T::from(SOFTENING * SOFTENING)).into();
    ([x, y, z], T::from(1.0) / T::from_f64(square.sqrt()))
}

impl<T: Precision> System for OnHost<T> {
    fn advance(&mut self, step: Step) -> sdk::Result {
        let State { bodies, velocities } = &mut self.0;
        velocities.par_iter_mut().zip(&*bodies).for_each(|(velocity, body)| {
            let mut acceleration = [T::default(); 3];
            for other in &*bodies {
                let (offset, inverse) = between(body, other);
                let strength = other[3] * inverse * inverse * inverse;
                (0..3).for_each(|axis| acceleration[axis] += offset[axis] * strength);
            }
            (0..3).for_each(|axis| velocity[axis] += acceleration[axis] * step.kick.into());
        });
        for (body, velocity) in bodies.iter_mut().zip(velocities) {
            (0..3).for_each(|axis| body[axis] += velocity[axis] * step.drift.into());
        }
        Ok(())
    }

    fn time_step(&mut self, repeats: Option<u32>) -> sdk::Result<Duration> {
        self.advance(STANDSTILL)?; // which starts the threads
        let (repeats, start) = (repeats.unwrap_or(1), Instant::now());
        (0..repeats).try_for_each(|_| self.advance(STANDSTILL))?;
        Ok((start.elapsed() / repeats).max(Duration::from_nanos(1)))
    }

    fn state(&self) -> sdk::Result<State<f64>> {
        Ok(State { bodies: widened(&self.0.bodies), velocities: widened(&self.0.velocities) })
    }

    fn potentials(&self) -> sdk::Result<Vec<f64>> {
        let bodies = &self.0.bodies;
        let potential = |(at, body)| {
            let others = bodies[..at].iter().chain(&bodies[at + 1..]);
            others.map(|other| (-other[3] * between(body, other).1).into()).sum::<f64>()
        };
        Ok(bodies.par_iter().enumerate().map(potential).collect())
    }
}
