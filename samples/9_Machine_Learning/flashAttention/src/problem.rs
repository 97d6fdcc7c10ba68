//! Q, K and V: random ones, or the user's.

use crate::{
    Element,
    source::{Files, Sizes, Source},
};
use arrays::Input;
use sdk::{Error, Gpu, Result, Sample};
use std::{fmt, ops::Range};
use support::attention::Shape;

/// The most that |q| |k| / √dim may be. A sum in `f32` is then still good to a hundredth or so.
const MAX_LOGIT: f64 = 1e5;

/// The matrices, row by row and head by head.
pub struct Problem<T> {
    pub q: Vec<T>,
    pub k: Vec<T>,
    pub v: Vec<T>,
    pub shape: Shape,
    /// The length of a row.
    pub dim: usize,
    /// The shape of Q as it was given, and so of the output.
    pub axes: Vec<usize>,
}

impl<T: Element> Problem<T> {
    /// One that fits the device, with room for a head's scores if it `keeps_scores`.
    pub fn new(
        source: &Source,
        files: Option<Files>,
        keeps_scores: bool,
        gpu: &Gpu,
        sample: &mut Sample,
    ) -> Result<Self> {
        let given = files.as_ref().map(|it| it.sizes);
        let (batch, dim) = given.map_or((source.batch, source.dim), |it| (it.batch, it.dim));
        let (kv_heads, keys) =
            given.map_or((source.kv_heads, source.keys), |it| (Some(it.kv_heads), Some(it.keys)));
        let [heads, queries] = gpu.fit(
            "--batch, --heads, --length and --keys",
            given.map_or([source.heads, source.length], |it| [Some(it.heads), Some(it.queries)]),
            || sample.default_size_on(gpu, [32, 4096], [2, 300], [1, 150]),
            |[heads, queries]| {
                let keys = keys.map_or(queries, |it| it as u128);
                let row_bytes = 2 * batch as u128 * dim.min(128) as u128;
                let q = heads * queries * row_bytes;
                let k = kv_heads.map_or(heads, |it| it as u128) * keys * row_bytes;
                let scores = if keeps_scores { 4 * queries * keys } else { 0 };
                (2 * q + 2 * k + scores, 4 * q + 4 * k)
            },
        )?;
        let (kv_heads, keys) = (kv_heads.unwrap_or(heads), keys.unwrap_or(queries));
        let shape = Sizes { batch, heads, kv_heads, queries, keys, dim }.shape(source.causal)?;

        if let Some(Files { inputs: [q, k, v], axes, .. }) = files {
            return Self { q: read(q)?, k: read(k)?, v: read(v)?, shape, dim, axes }
                .with_sound_logits();
        }
        let mut random = |rows: usize, range: Range<f32>| {
            Vec::from_iter(sample.random(batch * rows * dim, range).into_iter().map(T::narrow))
        };
        let limit = 3.0 * source.spread as f32;
        let (q, k) = (random(heads * queries, -limit..limit), random(kv_heads * keys, -1.0..1.0));
        // If many values had a mean of 0, an output of zeros would be within the bound.
        let v = random(kv_heads * keys, -0.5..1.0);
        Ok(Self { q, k, v, shape, dim, axes: vec![batch, heads, queries, dim] })
    }

    fn with_sound_logits(self) -> Result<Self> {
        let longest = |matrix: &[T]| {
            let square = |row: &[T]| row.iter().map(|&it| f64::powi(it.into(), 2)).sum::<f64>();
            matrix.chunks(self.dim).map(square).fold(0.0, f64::max).sqrt()
        };
        let logit = longest(&self.q) * longest(&self.k) * f64::from(self.shape.scale);
        if logit > MAX_LOGIT {
            return Err(Error::new(format!(
                "--inputQ and --inputK: their longest rows could give a logit of {logit:.1e}, and the limit is {MAX_LOGIT:e}"
            )));
        }
        Ok(self)
    }

    /// A multiply-add for each element of a row, twice over, for each key that a query sees.
    pub fn flops(&self) -> f64 {
        let pairs: f64 = (0..self.shape.queries).map(|it| f64::from(self.shape.seen_by(it))).sum();
        4.0 * self.dim as f64 * f64::from(self.shape.heads) * pairs
    }
}

fn read<T: Element>(file: Input) -> Result<Vec<T>> {
    file.read_within(T::NAME, T::LARGEST, |value| {
        let rounded = T::narrow(value as f32);
        (rounded, rounded.into())
    })
}

impl<T: Element> fmt::Display for Problem<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shape { heads, group, queries, keys, is_causal, .. } = self.shape;
        write!(
            f,
            "Attention of {queries} queries to {keys} keys{}, in {}\nHeads of {}: {heads} of queries, {} of keys",
            if is_causal { ", causal" } else { "" },
            T::NAME,
            self.dim,
            heads / group,
        )
    }
}
