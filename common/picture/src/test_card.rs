//! The picture that a sample takes when it is given none: a sunset, with sharp edges, smooth shades,
//! fine lines and grain, so that each filter has something to show.

use crate::Picture;

type Colour = [f32; 3];

pub fn draw(width: usize, height: usize, planes: usize, seed: u64) -> Picture {
    let (pixels, scale) = (width * height, 1.0 / height as f32);
    let mut values = vec![0.0; planes * pixels];
    let ridges: Vec<[f32; 2]> =
        (0..width).map(|x| ridges((x as f32 - width as f32 / 2.0) * scale)).collect();
    let mut state = seed;
    for at in 0..pixels {
        let (x, y) = (at % width, at / width);
        let colour = scene((x as f32 - width as f32 / 2.0) * scale, y as f32 * scale, ridges[x]);
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let grain = ((state >> 40) as f32 / (1 << 24) as f32 - 0.5) * 0.08;
        let colour = if planes == 1 { [colour.iter().sum::<f32>() / 3.0; 3] } else { colour };
        (0..planes).for_each(|plane| {
            values[plane * pixels + at] = (colour[plane] + grain).clamp(0.0, 1.0)
        });
    }
    Picture::new(width, height, values)
}

/// How far down the far and the near mountains start.
fn ridges(x: f32) -> [f32; 2] {
    let peaks = |x: f32| (x.rem_euclid(2.0) - 1.0).abs();
    let range = |x: f32| 0.6 * peaks(x) + 0.28 * peaks(2.3 * x + 0.4) + 0.12 * peaks(6.1 * x);
    [0.58 - 0.24 * range(2.6 * x + 1.1), 0.66 - 0.17 * range(3.7 * x + 0.2)]
}

/// `x` is from the middle and `y` from the top, in heights of the picture.
fn scene(x: f32, y: f32, [far, near]: [f32; 2]) -> Colour {
    const HORIZON: f32 = 0.66;
    let blend = |from: Colour, to: Colour, share: f32| {
        [0, 1, 2].map(|i| from[i] + (to[i] - from[i]) * share)
    };
    if y > HORIZON {
        // A chequered floor, seen in perspective.
        let distance = 0.5 / (y - HORIZON + 0.06);
        let is_light =
            ((3.0 * x * distance).floor() + (1.5 * distance).floor()).rem_euclid(2.0) < 1.0;
        let tile = if is_light { [0.93, 0.85, 0.74] } else { [0.10, 0.32, 0.42] };
        return blend(tile, [0.45, 0.30, 0.42], (distance / 10.0).min(1.0));
    }
    match (y > near, y > far, (x - 0.16).hypot(y - 0.3) < 0.15) {
        (true, ..) => [0.13, 0.10, 0.25],
        (_, true, _) => [0.40, 0.20, 0.42],
        (.., true) => [1.0, 0.93, 0.55],
        _ => blend([0.10, 0.16, 0.45], [1.0, 0.50, 0.25], y / 0.55),
    }
}
