//! Compares a simulation with Newton's law, computed on the host in `f64`.

use crate::system::{Precision, State, System, widened};
use nbody_kernels::{SOFTENING, Step, Vector};
use sdk::check;

/// However many roundings there are, a sum must be right to this share of its terms' magnitudes.
const MAX_ERROR: f64 = 0.01;

/// The most that any value of `n` bodies of the two galaxies may be off. No acceleration there is over
/// about 40, and the roundings of its n terms add up as a square root.
pub fn galaxies_tolerance<T: Precision>(n: usize) -> f64 {
    64.0 * T::EPSILON.into() * (4.0 + (n as f64).sqrt())
}

/// Checks the potentials, and one step of a `system` that has these `bodies` at rest. Unless `all` are
/// asked for, it takes as many as are quick to compute. Returns how many.
///
/// Each tolerance follows the size of the terms, up to `max_tolerance`.
pub fn forces<T: Precision>(
    system: &mut dyn System,
    bodies: &[Vector<T>],
    all: bool,
    max_tolerance: f64,
) -> sdk::Result<usize> {
    let potentials = system.potentials()?;
    // After a unit of time from rest, a velocity is the acceleration, and so is the distance moved.
    system.advance(Step { kick: 1.0, drift: 1.0 })?;
    let State { bodies: moved, velocities } = system.state()?;

    let (bodies, n, epsilon) = (widened(bodies), bodies.len(), T::EPSILON.into());
    let chosen: Vec<usize> =
        if all { (0..n).collect() } else { check::places([n], 4 * n).collect() };
    // Each term has a few roundings of its own, and those of the n additions add up as a square root.
    let roundings = epsilon * (32.0 + (n as f64).sqrt() / 4.0);
    let close = |what: &str, got: &[f64], expected: &[f64], tolerance: f64| {
        check::close(what, got, expected, tolerance.min(max_tolerance))
    };
    for &at in &chosen {
        let Field { acceleration, magnitude, lost, potential } = Field::at::<T>(&bodies, at);
        let tolerance = (roundings * magnitude + 2.0 * lost).min(MAX_ERROR * magnitude)
            + f64::from(f32::MIN_POSITIVE);
        close(&format!("body {at}'s velocity"), &velocities[at], &acceleration, tolerance)?;

        let position = [0, 1, 2].map(|axis| bodies[at][axis] + acceleration[axis]);
        let rounding = epsilon * position[0].hypot(position[1]).hypot(position[2]);
        close(&format!("body {at}'s position"), &moved[at][..3], &position, tolerance + rounding)?;
        check::equal(&format!("body {at}'s mass"), &moved[at][3..], &bodies[at][3..])?;

        // The kernel sums over all the bodies, and then takes the body's own term away.
        let tolerance = roundings * (bodies[at][3] / f64::from(SOFTENING) - potential);
        close(&format!("body {at}'s potential"), &potentials[at..=at], &[potential], tolerance)?;
    }
    Ok(chosen.len())
}

/// What the other bodies do to one.
#[derive(Default)]
struct Field {
    acceleration: Vector<f64>,
    /// The sum of its terms' lengths, which sets the scale of the errors in any units.
    magnitude: f64,
    /// What a running sum in the simulation's precision loses: terms too small to change it.
    lost: f64,
    potential: f64,
}

impl Field {
    fn at<T: Precision>(bodies: &[Vector<f64>], at: usize) -> Self {
        let (mut field, mut rounded) = (Self::default(), [T::default(); 3]);
        for other in bodies[..at].iter().chain(&bodies[at + 1..]) {
            let offset = [0, 1, 2].map(|axis| other[axis] - bodies[at][axis]);
            let square: f64 = offset.iter().map(|part| part * part).sum();
            let distance = (square + f64::from(SOFTENING * SOFTENING)).sqrt();
            let strength = other[3] / distance.powi(3);
            for axis in 0..3 {
                field.acceleration[axis] += strength * offset[axis];
                rounded[axis] += T::from_f64(strength * offset[axis]);
            }
            field.magnitude += strength * square.sqrt();
            field.potential -= other[3] / distance;
        }
        let losses =
            rounded.iter().zip(field.acceleration).map(|(&sum, exact)| (sum.into() - exact).abs());
        Self { lost: losses.fold(0.0, f64::max), ..field }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::OnHost;

    #[test]
    fn two_cores_are_held_to_the_galaxies_tolerance() {
        // These attract each other as hard as any two can, which by itself would allow 1000 ε.
        let bodies = vec![[0.0, 0.0, 0.0, 0.85f32], [0.07, 0.0, 0.0, 0.85]];
        let passes = |error: f32| {
            let velocities = vec![[error * f32::EPSILON, 0.0, 0.0, 0.0]; 2];
            let mut system = OnHost(State { bodies: bodies.clone(), velocities });
            forces(&mut system, &bodies, true, galaxies_tolerance::<f32>(2)).is_ok()
        };
        assert!(passes(0.0) && !passes(600.0));
    }
}
