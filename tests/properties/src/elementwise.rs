//! The primitives that look at each element by itself: select, find, transform and histogram.

use crate::{
    for_types,
    trial::{Trial, same},
};
use bytemuck::Pod;
use primitives::op::{Affine, Axpy, Bins, Compare, Even, Number, Predicate, Sum};
use properties_kernels::{Pixel, Ratio};
use rand::RngExt;
use sdk::Result;
use std::fmt::Debug;

fn selects<T: Pod + Debug>(
    trial: &mut Trial,
    values: &[T],
    predicate: impl Predicate<T>,
    accepts: impl Fn(&T) -> bool,
) -> Result {
    let (input, len) = (trial.place(values)?, values.len());
    let kept: Vec<T> = values.iter().copied().filter(&accepts).collect();
    let mut output = trial.output(len)?;
    same("select's count", &[trial.queue.select(&input, predicate, &mut output)?], &[kept.len()])?;
    output.holds("select", &kept)?;

    let (mut short, mut count) = (trial.output(kept.len() / 2)?, trial.output(1)?);
    trial.queue.select_async(&input, predicate, &mut short, &mut count)?;
    short.holds("select_async", &kept[..kept.len() / 2])?;
    count.holds("select_async's count", &[kept.len() as u64])?;

    let first = values.iter().position(accepts);
    let found = trial.queue.find(&input, predicate)?;
    same("find", &[found.unwrap_or(usize::MAX)], &[first.unwrap_or(usize::MAX)])?;
    trial.queue.find_async(&input, predicate, &mut count)?;
    count.holds("find_async", &[first.unwrap_or(len) as u64])
}

/// Pixels that [`Ratio`] can divide.
fn pixels(trial: &mut Trial, len: usize) -> Vec<Pixel> {
    trial
        .any::<Pixel>(len)
        .into_iter()
        .map(|[red, green, blue]| [red, green.max(1), blue])
        .collect()
}

pub fn select_and_find(trial: &mut Trial) -> Result {
    for_types!(u8, u32, i32, u64, i64, f32, f64 => {
        for len in trial.lengths(6144) {
            // From about half of the elements to none.
            let (values, rank) = (trial.any::<T>(len), len >> trial.rng.random_range(1..16));
            let mut rising: Vec<T> = values.iter().copied().filter(|it| it.partial_cmp(it).is_some()).collect();
            rising.sort_by(|a, b| a.partial_cmp(b).expect("NaN is left out"));
            let limit = rising.get(rank).copied().unwrap_or_default();
            selects(trial, &values, Compare::less(limit), |&it| it < limit)?;
        }
    });
    for len in trial.lengths(6144) {
        let (values, least) = (pixels(trial, len), trial.among(&[0, 1, 250], 1)[0]);
        selects(trial, &values, Ratio { least }, |it| it[0] / it[1] >= least)?;
    }
    Ok(())
}

/// An early match must leave nothing behind that stops the next search short of a late one.
pub fn blocks_that_loop(trial: &mut Trial) -> Result {
    let len = trial.looping_length();
    let input = trial.place(&Vec::from_iter(0..len as u32))?;
    for first in [3, len - 1, len / 2, len] {
        let found = trial.queue.find(&input, Compare::at_least(first as u32))?;
        same("find", &[found.unwrap_or(len)], &[first])?;
    }
    same("reduce", &[trial.queue.reduce(&input, Sum)?], &[(len * (len - 1) / 2) as u32])?;
    let mut counts = trial.output(3)?;
    trial.queue.histogram(&input, Even::new(0, len as u32 / 2), &mut counts)?;
    counts.holds("histogram", &[len as u64 / 2, len as u64 / 2, 1])
}

fn compares<T: Number + Debug>(trial: &mut Trial, values: &[T]) -> Result {
    for &with in values {
        selects(trial, values, Compare::less(with), |&it| it < with)?;
        selects(trial, values, Compare::at_most(with), |&it| it <= with)?;
        selects(trial, values, Compare::equal(with), |&it| it == with)?;
        selects(trial, values, Compare::not_equal(with), |&it| it != with)?;
        selects(trial, values, Compare::at_least(with), |&it| it >= with)?;
        selects(trial, values, Compare::greater(with), |&it| it > with)?;
        selects(trial, values, !Compare::between(values[1], with), |it| {
            !(values[1]..=with).contains(it)
        })?;
    }
    Ok(())
}

pub fn comparisons_at_the_edges(trial: &mut Trial) -> Result {
    compares(trial, &[u32::MAX, 1, 0, u32::MAX - 1])?;
    compares(trial, &[i64::MAX, -1, i64::MIN, 0])?;
    compares(
        trial,
        &[f32::NAN, -0.0, 0.0, 1e-45, -1e-45, f32::MAX, f32::INFINITY, f32::NEG_INFINITY],
    )
}

pub fn transforms(trial: &mut Trial) -> Result {
    for_types!(u32, i32, u64, i64, f32, f64 => {
        for len in trial.lengths(2048) {
            let mut whole = || Vec::from_iter(trial.any::<u16>(len).into_iter().map(T::from));
            let (xs, ys, [three, five]) = (whole(), whole(), [3u16, 5].map(T::from));
            let (x, y, mut output) = (trial.place(&xs)?, trial.place(&ys)?, trial.output(len)?);
            trial.queue.transform(&x, Affine { scale: three, offset: five }, &mut output)?;
            output.holds("transform", &Vec::from_iter(xs.iter().map(|x| three * x + five)))?;
            trial.queue.zip(&x, &y, Axpy(five), &mut output)?;
            output.holds("zip", &Vec::from_iter(xs.iter().zip(&ys).map(|(x, y)| five * x + y)))?;
        }
    });
    for len in trial.lengths(2048) {
        let (values, words) = (pixels(trial, len), trial.any::<u64>(len));
        let (a, b) = (trial.place(&values)?, trial.place(&words)?);
        let (mut wide, mut narrow) = (trial.output(len)?, trial.output(len)?);
        trial.queue.transform(&a, Ratio { least: 0 }, &mut wide)?;
        wide.holds("transform", &Vec::from_iter(values.iter().map(|it| u64::from(it[0] / it[1]))))?;
        trial.queue.zip(&a, &b, Ratio { least: 7 }, &mut narrow)?;
        let expected = values.iter().zip(words).map(|(it, word)| [it[0] / it[1], 7, word as u8]);
        narrow.holds("zip", &Vec::from_iter(expected))?;
    }
    Ok(())
}

fn counts<T: Pod>(
    trial: &mut Trial,
    values: &[T],
    bins: impl Bins<T>,
    bin_of: impl Fn(T) -> f64,
) -> Result {
    // With all 32 copies of each counter, with fewer, with one, and in global memory.
    let count = trial.among(&[0, 1, 100, 256, 300, 8192, 8193], 1)[0];
    let (mut expected, mut output) = (vec![0u64; count], trial.output(count)?);
    for bin in values.iter().map(|&it| bin_of(it)).filter(|bin| (0.0..count as f64).contains(bin)) {
        expected[bin as usize] += 1;
    }
    let input = trial.place(values)?;
    trial.queue.histogram(&input, bins, &mut output)?;
    output
        .holds(&format!("histogram of {} {}", values.len(), std::any::type_name::<T>()), &expected)
}

pub fn histograms(trial: &mut Trial) -> Result {
    for_types!(u8, i8, u16, u32, i32, u64, i64, f32, f64 => {
        for len in trial.lengths(4096) {
            let spread = 1 << trial.rng.random_range(1..16);
            let mut values: Vec<T> = (0..len).map(|_| trial.rng.random_range(-spread..spread) as T).collect();
            values.extend([f64::MIN, 3e38, f64::NAN, f64::INFINITY].map(|it| it as T).into_iter().take(len));
            let (start, width) = (trial.among(&[-100, 0, 7], 1)[0] as T, trial.among(&[1, 3], 1)[0] as T);
            // Far above 2^53, only the difference is exact as an `f64`.
            let bin_of = |it: T| match it >= start {
                true => (it as i128).saturating_sub(start as i128) as f64 / width as i128 as f64,
                false => -1.0,
            };
            counts(trial, &values, Even::new(start, width), bin_of)?;
        }
    });
    for len in trial.lengths(1024) {
        let values = pixels(trial, len);
        counts(trial, &values, Ratio { least: 2 }, |it| f64::from(it[0] / it[1]) - 2.0)?;
    }
    Ok(())
}
