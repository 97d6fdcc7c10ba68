//! Compares the kernels with Newton's law, computed on the host in `f64`.

use crate::system::System;
use nbody_kernels::{Number, SOFTENING, Step, Vector};
use sdk::check;

/// Checks the potentials, and one step of a `system` that has these `bodies` at rest. Unless `all` are
/// asked for, it takes as many as are quick to compute. Returns how many.
pub fn forces<T: Number>(
    system: &mut System<T>,
    bodies: &[Vector<T>],
    all: bool,
) -> sdk::Result<usize> {
    let potentials = system.potentials()?;
    // After a unit of time from rest, a velocity is the acceleration, and so is the distance moved.
    system.advance(Step { kick: 1.0, drift: 1.0 })?;
    let (velocities, moved) = (system.velocities()?, system.bodies()?);

    let bodies: Vec<Vector<f64>> = bodies.iter().map(|body| body.map(Into::into)).collect();
    let (n, softening) = (bodies.len(), f64::from(SOFTENING * SOFTENING));
    let chosen: Vec<usize> =
        if all { (0..n).collect() } else { check::places([n], 4 * n).collect() };
    // No pull is over about 40. The roundings of its n terms add up as a square root.
    let tolerance = 64.0 * T::EPSILON.into() * (4.0 + (n as f64).sqrt());
    for &at in &chosen {
        let (mut pull, mut potential) = ([0.0; 4], 0.0);
        for (_, other) in bodies.iter().enumerate().filter(|&(other, _)| other != at) {
            let way = [0, 1, 2].map(|axis| other[axis] - bodies[at][axis]);
            let distance = (way.iter().map(|part| part * part).sum::<f64>() + softening).sqrt();
            (0..3).for_each(|axis| pull[axis] += other[3] * way[axis] / distance.powi(3));
            potential -= other[3] / distance;
        }
        let place = [0, 1, 2, 3].map(|i| bodies[at][i] + pull[i]);
        check::close(&format!("body {at}'s velocity"), &velocities[at], &pull, tolerance)?;
        check::close(&format!("body {at}'s place"), &moved[at], &place, tolerance)?;
        check::close(
            &format!("body {at}'s potential"),
            &potentials[at..=at],
            &[potential],
            tolerance,
        )?;
    }
    Ok(chosen.len())
}
