//! Chooses the type of the keys, and gets them: a user's own, or random ones.

use crate::{Args, sort};
use arrays::{Input, Number, Stored};
use cust::memory::DeviceCopy;
use primitives::{Queue, SortKey};
use radix_sort_kernels::Kind;
use rand::{Rng, RngExt};
use sdk::Sample;
use std::cmp::Ordering;

/// The host's own view of a key, so that a fault in the kernels' encoding cannot pass.
pub trait Key: SortKey + Number + DeviceCopy + Default {
    const KIND: Kind;
    fn bits(self) -> u64;
    fn compare(self, other: Self) -> Ordering;
    /// A radix sort puts a NaN beyond the infinity of its sign. Without one it comes last, as in NumPy.
    fn with_nan_last(self) -> Self {
        self
    }
}

macro_rules! keys {
    (integers: [$($integer:ty: $kind:ident),*], floats: [$($float:ty),*]) => {
        $(impl Key for $integer {
            const KIND: Kind = Kind::$kind;

            fn bits(self) -> u64 {
                self as u64
            }

            fn compare(self, other: Self) -> Ordering {
                self.cmp(&other)
            }
        })*
        $(impl Key for $float {
            const KIND: Kind = Kind::Float;

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn compare(self, other: Self) -> Ordering {
                self.total_cmp(&other)
            }

            fn with_nan_last(self) -> Self {
                if self.is_nan() { self.abs() } else { self }
            }
        })*
    };
}

keys!(integers: [u32: Unsigned, u64: Unsigned, i32: Signed, i64: Signed], floats: [f32, f64]);

/// Runs the sample on the `--input`, or else on random keys.
pub fn run(mut args: Args, sample: &mut Sample) -> sdk::Result {
    if args.float && args.keybits != u32::BITS {
        eprintln!("note: --keybits is ignored with --float, as in the SDK");
        args.keybits = u32::BITS;
    }
    let (mut rng, unused_bits) = (sample.rng(), u32::BITS - args.keybits);
    match args.files.open_list(Queue::MAX_KEYS)? {
        Some(file) => match file.stored() {
            Stored::Unsigned(..=32) => sort_file::<u32>(args, sample, file),
            Stored::Signed(..=32) => sort_file::<i32>(args, sample, file),
            Stored::Float(..=32) => sort_file::<f32>(args, sample, file),
            Stored::Unsigned(_) => sort_file::<u64>(args, sample, file),
            Stored::Signed(_) => sort_file::<i64>(args, sample, file),
            _ => sort_file::<f64>(args, sample, file),
        },
        None if args.float => {
            sort(&args, sample, |n| Ok((0..n).map(|_| rng.random_range(-1e6f32..1e6)).collect()))
        }
        None => {
            sort(&args, sample, |n| Ok((0..n).map(|_| rng.next_u32() >> unused_bits).collect()))
        }
    }
}

fn sort_file<K: Key>(args: Args, sample: &mut Sample, file: Input) -> sdk::Result {
    let args = Args { n: Some(file.len()), keybits: 8 * size_of::<K>() as u32, ..args };
    sort(&args, sample, |_| Ok(file.read()?.into_iter().map(K::with_nan_last).collect()))
}

/// What C would call the type, but for its size.
pub fn name<K: Key>() -> &'static str {
    match K::KIND {
        Kind::Unsigned => "unsigned int",
        Kind::Signed => "int",
        Kind::Float => "float",
    }
}
