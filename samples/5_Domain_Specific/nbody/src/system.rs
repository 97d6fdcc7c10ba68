//! A system of bodies, wherever it is simulated.

use nbody_kernels::{Number, Step, Vector};
use std::time::Duration;

/// What the host needs of `f32` and `f64`.
pub trait Precision: Number + arrays::Number + Send + Sync {
    const NAME: &str;
    /// By custom an interaction counts as 20 operations, and as 30 in `f64`.
    const FLOPS: f64;

    fn from_f64(value: f64) -> Self;
}

impl Precision for f32 {
    const NAME: &str = "single";
    const FLOPS: f64 = 20.0;

    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Precision for f64 {
    const NAME: &str = "double";
    const FLOPS: f64 = 30.0;

    fn from_f64(value: f64) -> Self {
        value
    }
}

/// Each body's position and mass, and its velocity.
#[derive(Clone)]
pub struct State<T> {
    pub bodies: Vec<Vector<T>>,
    pub velocities: Vec<Vector<T>>,
}

pub fn widened<T: Number>(vectors: &[Vector<T>]) -> Vec<Vector<f64>> {
    vectors.iter().map(|vector| vector.map(Into::into)).collect()
}

/// A step of no length does all the work and changes nothing, so it can be repeated.
pub const STANDSTILL: Step = Step { kick: 0.0, drift: 0.0 };

/// A simulation, on devices or on the host.
pub trait System {
    /// Takes a step, and waits for it.
    fn advance(&mut self, step: Step) -> sdk::Result;

    /// How long a [`STANDSTILL`] takes: the mean of `repeats`, if that is given.
    fn time_step(&mut self, repeats: Option<u32>) -> sdk::Result<Duration>;

    fn state(&self) -> sdk::Result<State<f64>>;

    /// The gravitational potential at each body.
    fn potentials(&self) -> sdk::Result<Vec<f64>>;

    /// The kinetic and the potential energy.
    fn energy(&self) -> sdk::Result<(f64, f64)> {
        let (State { bodies, velocities }, potentials) = (self.state()?, self.potentials()?);
        let squares = velocities.iter().map(|it| it.iter().map(|part| part * part).sum::<f64>());
        let kinetic: f64 = bodies.iter().zip(squares).map(|(body, square)| body[3] * square).sum();
        let potential: f64 = bodies.iter().zip(potentials).map(|(body, it)| body[3] * it).sum();
        Ok((kinetic / 2.0, potential / 2.0))
    }
}
