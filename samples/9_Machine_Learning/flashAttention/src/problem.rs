//! Q, K and V: random ones, or the user's.

use crate::Element;
use arrays::{Input, Output, Spelling, Stored};
use sdk::{Error, Gpu, Result, Sample};
use std::{fmt, ops::Range, path::PathBuf};
use support::attention::Shape;

/// The most rows of Q or of K, over all heads. Kernels count them in 32 bits.
const MAX_ROWS: usize = 1 << 30;
/// The most that |q| |k| / √dim may be. A sum in `f32` is then still good to a hundredth or so.
const MAX_LOGIT: f64 = 1e5;
/// The flags that describe random input.
const RANDOM: [&str; 7] = ["batch", "heads", "kv_heads", "length", "keys", "dim", "spread"];

/// The flags that say what to work on.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Source {
    /// How many sequences there are
    #[arg(long, value_name = "N", default_value = "1", value_parser = sdk::count(1..=MAX_ROWS))]
    batch: usize,
    /// The heads of Q in each [default: 32]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=MAX_ROWS))]
    heads: Option<usize>,
    /// The heads of K and V, which must divide those [default: as many]
    #[arg(long, value_name = "N", requires = "heads", value_parser = sdk::count(1..=MAX_ROWS))]
    kv_heads: Option<usize>,
    /// The queries in a head [default: 4096]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=MAX_ROWS))]
    length: Option<usize>,
    /// The keys and values in a head [default: as many]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=MAX_ROWS))]
    keys: Option<usize>,
    /// The size of a head: 64 or 128
    #[arg(long, value_name = "N", default_value = "128")]
    dim: usize,
    /// The standard deviation of the random logits
    #[arg(long, default_value = "3", value_parser = sdk::real(0.001..=5000.0))]
    spread: f64,
    /// Let no query see a key that comes after it. The last query goes with the last key
    #[arg(long)]
    causal: bool,
    /// Q, as a file with the axes [batch,] [heads,] length, dim [default: random]
    #[arg(
        long = "inputQ",
        value_name = "FILE",
        requires_all = ["input_k", "input_v"],
        conflicts_with_all = RANDOM
    )]
    input_q: Option<PathBuf>,
    /// K, likewise
    #[arg(long = "inputK", value_name = "FILE", requires = "input_q", conflicts_with_all = RANDOM)]
    input_k: Option<PathBuf>,
    /// V, with the shape of K
    #[arg(long = "inputV", value_name = "FILE", requires = "input_q", conflicts_with_all = RANDOM)]
    input_v: Option<PathBuf>,
    #[command(flatten)]
    spelling: Spelling,
}

/// Q, K and V, open but not yet read.
pub struct Files {
    inputs: [Input; 3],
    sizes: Sizes,
    axes: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Sizes {
    batch: usize,
    heads: usize,
    kv_heads: usize,
    queries: usize,
    keys: usize,
    dim: usize,
}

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

impl Source {
    /// Opens the files, if there are any. It first makes sure that the output can be written.
    pub fn open(&self, output: &Output) -> Result<Option<Files>> {
        let paths =
            [("--inputQ", &self.input_q), ("--inputK", &self.input_k), ("--inputV", &self.input_v)];
        let paths = paths.map(|(flag, path)| (flag, path.as_deref()));
        output.require_usable(&paths)?;
        let [(flag_q, Some(q)), (flag_k, Some(k)), (flag_v, Some(v))] = paths else {
            return Ok(None);
        };
        let open = |flag, path| Input::open(flag, path, self.spelling);
        let (q, k, v) = (open(flag_q, q)?, open(flag_k, k)?, open(flag_v, v)?);

        let ([batch, heads, queries, dim], of_k) = (four_axes(&q)?, four_axes(&k)?);
        if [of_k[0], of_k[3]] != [batch, dim] {
            let (own, other) = (k.axes()?, q.axes()?);
            return Err(k.error(format!(
                "it is {own:?} and Q is {other:?}: their batch and dim must agree"
            )));
        }
        if four_axes(&v)? != of_k {
            return Err(v.error(format!("it is {:?}, and K is {:?}", v.axes()?, k.axes()?)));
        }
        let sizes = Sizes { batch, heads, kv_heads: of_k[1], queries, keys: of_k[2], dim };
        Ok(Some(Files { axes: q.axes()?, inputs: [q, k, v], sizes }))
    }
}

fn four_axes(file: &Input) -> Result<[usize; 4]> {
    let axes = file.axes()?;
    let ones = 4usize.checked_sub(axes.len());
    let ones =
        ones.ok_or_else(|| file.error("it has more axes than batch, heads, length and dim"))?;
    Ok(std::array::from_fn(|i| i.checked_sub(ones).map_or(1, |i| axes[i])))
}

impl Files {
    /// Whether all three do.
    pub fn hold_f16(&self) -> bool {
        self.inputs.iter().all(|it| it.stored() == Stored::Float(16))
    }
}

impl Sizes {
    fn shape(self, is_causal: bool) -> Result<Shape> {
        let Self { batch, heads, kv_heads, queries, keys, dim } = self;
        let rows = |heads: usize, length: usize| batch as u128 * heads as u128 * length as u128;
        let refusal = if ![64, 128].contains(&dim) {
            format!("a head's dim must be 64 or 128, not {dim}")
        } else if !heads.is_multiple_of(kv_heads) {
            format!("{heads} heads of queries cannot share {kv_heads} of keys evenly")
        } else if is_causal && keys < queries {
            format!("--causal: the first of {queries} queries would see none of {keys} keys")
        } else if rows(heads, queries).max(rows(kv_heads, keys)) > MAX_ROWS as u128 {
            format!("too large: Q and K may each have {MAX_ROWS} rows, over all heads")
        } else {
            let [heads, group, queries, keys] =
                [batch * heads, heads / kv_heads, queries, keys].map(|it| it as u32);
            return Ok(Shape {
                heads,
                group,
                queries,
                keys,
                scale: (dim as f32).sqrt().recip(),
                is_causal,
            });
        };
        Err(Error::new(refusal))
    }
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
