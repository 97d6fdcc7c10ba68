//! Makes two disc galaxies on a collision course. Each has mass 1, and G is 1.

use crate::system::{Precision, State};
use nbody_kernels::SOFTENING;
use rand::{Rng, RngExt};
use std::f64::consts::TAU;

/// The share of a galaxy's mass that is in the one body at its middle, which holds the disc together.
const CORE: f64 = 0.85;

/// The bodies and their velocities. Even bodies are one galaxy's and odd ones the other's. The cores
/// come last, so that a sum of accelerations has its many small terms first.
pub fn colliding<T: Precision>(n: usize, rng: &mut impl Rng) -> State<T> {
    let body = |at: usize| {
        let (side, tilt): (f64, f64) = if at.is_multiple_of(2) { (1.0, 0.2) } else { (-1.0, 0.9) };
        // A star is on a circle, at the speed that the mass inside it asks for.
        let (inside, (sin, cos)) = (rng.random::<f64>(), rng.random_range(0.0..TAU).sin_cos());
        let (radius, mass) = match at + 2 < n {
            true => (0.08 + 0.85 * inside.powf(1.3), 2.0 * (1.0 - CORE) / (n - 2) as f64),
            false => (0.0, CORE),
        };
        let softened = radius.hypot(SOFTENING.into());
        let speed = radius * ((CORE + (1.0 - CORE) * inside) / softened.powi(3)).sqrt();
        let height = rng.random_range(-0.02..0.02);
        let tilted = |x: f64, y: f64, z: f64| {
            (x, y * tilt.cos() - z * tilt.sin(), y * tilt.sin() + z * tilt.cos())
        };
        let ((x, y, z), (vx, vy, vz)) =
            (tilted(radius * cos, radius * sin, height), tilted(-speed * sin, speed * cos, 0.0));
        let (place, velocity) =
            ([x + 2.0 * side, y + 1.1 * side, z, mass], [vx - 0.4 * side, vy, vz, 0.0]);
        (place.map(T::from_f64), velocity.map(T::from_f64))
    };
    let (bodies, velocities) = (0..n).map(body).unzip();
    State { bodies, velocities }
}
