//! The numbers to work on: random ones, or the user's.

use crate::Args;
use arrays::{Files, Input};
use layer_norm_kernels::Element;
use sdk::{Gpu, Sample};
use std::path::Path;

/// Up to this size, the squares of the longest row have a sum that `f32` holds.
const LARGEST: f64 = 1e14;

/// A matrix, row by row, and a weight and a bias for each of its columns.
pub struct Problem<T> {
    pub input: Vec<T>,
    pub weight: Vec<T>,
    pub bias: Vec<T>,
    /// The shape of the input, and of the output. A row lies along the last.
    pub axes: Vec<usize>,
}

impl<T: Element> Problem<T> {
    /// Opens the files, and a device that has room for them.
    pub fn open(args: &Args, sample: &mut Sample) -> sdk::Result<(Gpu, Self)> {
        let (weight, bias) = (args.weight.as_deref(), args.bias.as_deref());
        args.files.output.require_usable(&[("--weight", weight), ("--bias", bias)])?;
        let (file, gpu) = (args.files.open_rows()?, sample.open_device()?);
        let size = size_of::<T>() as u128;
        let [rows, columns] = gpu.fit(
            "--rows, --columns and --input",
            file.as_ref().map_or([args.rows, args.columns], |(_, sides)| sides.map(Some)),
            || sample.default_size_on(&gpu, [8192, 4096], [128, 4096], [6, 2200]),
            |[rows, columns]| (2 * size * (rows + 1) * columns, (size + 4) * (rows + 1) * columns),
        )?;
        println!("{gpu}\n");

        let problem = match file {
            Some((file, _)) => Self {
                weight: per_column(&args.files, ("--weight", weight), columns, 1.0)?,
                bias: per_column(&args.files, ("--bias", bias), columns, 0.0)?,
                axes: file.axes()?,
                input: read(file)?,
            },
            None => {
                let mut random = |len, middle: f32| {
                    let values = sample.random(len, middle - 1.0..middle + 1.0);
                    Vec::from_iter(values.into_iter().map(T::narrow))
                };
                let (weight, bias) = (random(columns, 1.5), random(columns, 0.0));
                let input = random(rows * columns, args.mean as f32);
                Self { input, weight, bias, axes: vec![rows, columns] }
            }
        };
        Ok((gpu, problem))
    }
}

fn per_column<T: Element>(
    files: &Files,
    (flag, path): (&'static str, Option<&Path>),
    columns: usize,
    default: f32,
) -> sdk::Result<Vec<T>> {
    let Some(path) = path else { return Ok(vec![T::narrow(default); columns]) };
    let file = files.open_beside(flag, path)?;
    if file.len() != columns {
        return Err(file.error(format!("it has {} numbers, and a row has {columns}", file.len())));
    }
    if !file.axes()?.contains(&columns) {
        return Err(file.error("it must be one row or one column"));
    }
    read(file)
}

fn read<T: Element>(file: Input) -> sdk::Result<Vec<T>> {
    file.read_within(T::NAME, LARGEST, |value| {
        let rounded = T::narrow(value as f32);
        (rounded, rounded.widen().into())
    })
}
