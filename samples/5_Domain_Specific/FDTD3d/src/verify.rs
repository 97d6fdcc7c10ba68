//! Checks one step of the stencil against the volume before it.

use sdk::check;

/// `weights` has the cell's own, and then one for each distance. `steps` share the host's time.
pub fn step(
    name: &str,
    [before, after]: [&[f32]; 2],
    size: [usize; 3],
    weights: &[f32],
    steps: usize,
) -> sdk::Result {
    // The values leak out at the faces, and after many steps a fixed tolerance would pass any of them.
    // Near underflow, rounding is no longer relative.
    let largest = before.iter().copied().fold(1e-30, f32::max);
    let tolerance = 16.0 * f64::from(f32::EPSILON) * f64::from(largest);
    let places = check::places(size, 100 * (weights.len() - 1) * steps);
    let values = places.map(|at| (at, after[at].into(), stencil(before, size, weights, at)));
    check::close_at(name, values, tolerance)?;

    // Of a large volume that takes only some cells. The sum has them all, and their errors cancel.
    let kept = size.map(|side| Vec::from_iter((0..side).map(|place| kept(weights, place, side))));
    let mut surplus = 0.0;
    for (row, (before, after)) in before.chunks(size[0]).zip(after.chunks(size[0])).enumerate() {
        let across = f64::from(weights[0]) + kept[1][row % size[1]] + kept[2][row / size[1]];
        for ((&before, &after), along) in before.iter().zip(after).zip(&kept[0]) {
            surplus += f64::from(after) - f64::from(before) * (across + along);
        }
    }
    let tolerance = tolerance * (after.len() as f64).sqrt();
    check::close(&format!("{name}: the error of the sum"), &[surplus], &[0.0], tolerance)
}

/// The share of a cell that goes to its neighbours along one axis, and not out of the volume.
fn kept(weights: &[f32], place: usize, side: usize) -> f64 {
    let towards = |room: usize| weights[1..].iter().take(room).copied().map(f64::from).sum::<f64>();
    towards(place) + towards(side - 1 - place)
}

/// The host's value for one cell.
fn stencil(cells: &[f32], size: [usize; 3], weights: &[f32], at: usize) -> f64 {
    let mut sum = f64::from(weights[0]) * f64::from(cells[at]);
    for (side, stride) in size.into_iter().zip([1, size[0], size[0] * size[1]]) {
        let place = at / stride % side;
        for (distance, &weight) in weights.iter().enumerate().skip(1) {
            let behind = if distance <= place { cells[at - distance * stride] } else { 0.0 };
            let ahead = if place + distance < side { cells[at + distance * stride] } else { 0.0 };
            sum += f64::from(weight) * (f64::from(behind) + f64::from(ahead));
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_cell_fails_wherever_it_is_and_however_small_the_values() {
        let (size, weights) = ([9, 8, 7], [0.4, 0.07, 0.03]);
        for unit in [1.0, 1e-20] {
            let before = Vec::from_iter((0..504).map(|i| unit * (1.5 + (i as f32).sin() / 2.0)));
            let after =
                Vec::from_iter((0..504).map(|at| stencil(&before, size, &weights, at) as f32));
            // So many steps leave time for only a few cells of each.
            let passes =
                |after: &[f32]| step("x", [&before, after], size, &weights, 1 << 30).is_ok();
            assert!(passes(&after));
            for at in 0..504 {
                let mut wrong = after.clone();
                wrong[at] *= 1.001;
                assert!(!passes(&wrong), "{at}");
            }
        }
    }
}
