//! What to work on: the flags, the user's files, and the sizes that they give.

use arrays::{Input, Output, Spelling, Stored};
use sdk::{Error, Result};
use std::path::PathBuf;
use support::attention::Shape;

/// The most rows of Q or of K, over all heads. Kernels count them in 32 bits.
const MAX_ROWS: usize = 1 << 30;
/// The flags that describe random input.
const RANDOM: [&str; 7] = ["batch", "heads", "kv_heads", "length", "keys", "dim", "spread"];

/// The flags that say what to work on.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Source {
    /// How many sequences there are
    #[arg(long, value_name = "N", default_value = "1", value_parser = sdk::count(1..=MAX_ROWS))]
    pub batch: usize,
    /// The heads of Q in each [default: 32]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=MAX_ROWS))]
    pub heads: Option<usize>,
    /// The heads of K and V, which must divide those [default: as many]
    #[arg(long, value_name = "N", requires = "heads", value_parser = sdk::count(1..=MAX_ROWS))]
    pub kv_heads: Option<usize>,
    /// The queries in a head [default: 4096]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=MAX_ROWS))]
    pub length: Option<usize>,
    /// The keys and values in a head [default: as many]
    #[arg(long, value_name = "N", value_parser = sdk::count(1..=MAX_ROWS))]
    pub keys: Option<usize>,
    /// The size of a head: 64 or 128
    #[arg(long, value_name = "N", default_value = "128")]
    pub dim: usize,
    /// The standard deviation of the random logits
    #[arg(long, default_value = "3", value_parser = sdk::real(0.001..=5000.0))]
    pub spread: f64,
    /// Let no query see a key that comes after it. The last query goes with the last key
    #[arg(long)]
    pub causal: bool,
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
    pub inputs: [Input; 3],
    pub sizes: Sizes,
    pub axes: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Sizes {
    pub batch: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub queries: usize,
    pub keys: usize,
    pub dim: usize,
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
    pub fn shape(self, is_causal: bool) -> Result<Shape> {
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
