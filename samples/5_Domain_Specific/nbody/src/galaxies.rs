//! Makes two disc galaxies on a collision course, and draws them. Each has mass 1, and G is 1.

use nbody_kernels::{SOFTENING, Vector};
use picture::Picture;
use rand::{Rng, RngExt};
use std::f64::consts::TAU;

/// The share of a galaxy's mass that is in the one body at its middle, which holds the disc together.
const CORE: f64 = 0.85;

pub trait FromF64 {
    fn from_f64(value: f64) -> Self;
}

impl FromF64 for f32 {
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl FromF64 for f64 {
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// The bodies and their velocities. Even bodies are one galaxy's and odd ones the other's. The cores
/// come last, so that a sum of pulls has its many small terms first.
pub fn colliding<T: FromF64>(n: usize, rng: &mut impl Rng) -> (Vec<Vector<T>>, Vec<Vector<T>>) {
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
    (0..n).map(body).unzip()
}

/// The view from above, with one galaxy blue and the other orange.
pub fn draw(bodies: &[Vector<f64>]) -> Picture {
    const WIDTH: usize = 400;
    const HEIGHT: usize = 300;
    const PIXELS_A_UNIT: f64 = 48.0;
    const COLOURS: [[f32; 3]; 2] = [[0.35, 0.6, 1.0], [1.0, 0.55, 0.25]];

    let mut light = vec![0.0f32; 3 * WIDTH * HEIGHT];
    for (body, colour) in bodies.iter().zip(COLOURS.iter().cycle()) {
        let (x, y) = (
            WIDTH as f64 / 2.0 + body[0] * PIXELS_A_UNIT,
            HEIGHT as f64 / 2.0 - body[1] * PIXELS_A_UNIT,
        );
        if (0.0..WIDTH as f64).contains(&x) && (0.0..HEIGHT as f64).contains(&y) {
            (0..3).for_each(|plane| {
                light[(plane * HEIGHT + y as usize) * WIDTH + x as usize] += colour[plane]
            });
        }
    }
    // Like film, it saturates, so that the faint tails show beside the cores.
    let gain = 8000.0 / bodies.len() as f32;
    Picture::new(
        WIDTH,
        HEIGHT,
        light.into_iter().map(|it| (1.0 - (-gain * it).exp()).sqrt()).collect(),
    )
}
