//! Fits a problem to the card: its size to the free memory, and its launches to the watchdog.

use crate::{Gpu, Result, memory::Budget};
use std::{array, ops::Range};

/// A launch is given the work that the card does in this time at its peak rate. That is 0.4 s for a
/// kernel that reaches a tenth of the peak, and the watchdog allows 2 s on Windows.
const SECONDS_AT_PEAK: f64 = 0.04;

/// What one item of a launch costs: its floating-point operations, and their precision.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Flops {
    /// In `f32`, or in 32-bit integers.
    F32(f64),
    /// In `f64`, which a desktop card runs 32 or 64 times slower.
    F64(f64),
}

impl Flops {
    /// This many operations on a `T`. A type of 8 bytes counts as `f64`, and any other as `f32`.
    pub fn of<T>(count: f64) -> Self {
        if size_of::<T>() == 8 { Self::F64(count) } else { Self::F32(count) }
    }
}

/// The size that the user gave, if any: an `Option` of an unsigned number, or an array of those.
pub trait GivenSize {
    /// The same without the `Option`s.
    type Size;
    /// The same in `u128`s, in which counting bytes does not overflow.
    type Wide;

    #[doc(hidden)]
    fn fit(
        self,
        budget: &Budget,
        flags: &str,
        default: impl FnOnce() -> Self::Size,
        bytes: impl Fn(Self::Wide) -> (u128, u128),
    ) -> Result<Self::Size>;
}

/// An unsigned number.
pub trait Side: Copy {
    #[doc(hidden)]
    fn widen(self) -> u128;
    #[doc(hidden)]
    fn halve(self) -> Self;
}

macro_rules! sides {
    ($($ty:ty)*) => {$(
        impl Side for $ty {
            fn widen(self) -> u128 {
                self as u128
            }

            fn halve(self) -> Self {
                self.div_ceil(2)
            }
        }
    )*};
}
sides!(u32 u64 usize);

impl<T: Side> GivenSize for Option<T> {
    type Size = T;
    type Wide = u128;

    fn fit(
        self,
        budget: &Budget,
        flags: &str,
        default: impl FnOnce() -> T,
        bytes: impl Fn(u128) -> (u128, u128),
    ) -> Result<T> {
        [self].fit(budget, flags, || [default()], |[side]| bytes(side)).map(|[side]| side)
    }
}

impl<T: Side, const N: usize> GivenSize for [Option<T>; N] {
    type Size = [T; N];
    type Wide = [u128; N];

    fn fit(
        self,
        budget: &Budget,
        flags: &str,
        default: impl FnOnce() -> [T; N],
        bytes: impl Fn([u128; N]) -> (u128, u128),
    ) -> Result<[T; N]> {
        let default = self.iter().any(Option::is_none).then(default);
        let usual: [T; N] = array::from_fn(|i| {
            self[i].or(default.map(|sides| sides[i])).expect("a side is given or has a default")
        });
        let bytes = |size: [T; N]| bytes(size.map(T::widen));

        let (mut size, mut short_of, roomy) = (usual, None, budget.with_headroom());
        while let Some(shortfall) = roomy.shortfall(bytes(size)) {
            let shrinkable = (0..N).filter(|&i| self[i].is_none() && size[i].widen() > 1);
            let Some(longest) = shrinkable.max_by_key(|&i| size[i].widen()) else { break };
            size[longest] = size[longest].halve();
            short_of = Some(shortfall.place());
        }
        budget.require(flags, bytes(size))?;
        if let Some(place) = short_of {
            let [from, to] =
                [usual, size].map(|size| size.map(|side| side.widen().to_string()).join(" x "));
            eprintln!(
                "note: the default size is reduced from {from} to {to} to fit the free {place}"
            );
        }
        Ok(size)
    }
}

impl Gpu {
    /// The size of the problem, which fits in the free memory. It makes this device current.
    ///
    /// A size that the user gave with `flags` is kept or refused. Otherwise the longest side of the
    /// `default` is halved until it fits, and a note says so. `bytes` gives the device memory and the
    /// host memory that a size takes.
    ///
    /// ```no_run
    /// # fn f(gpu: sdk::Gpu, n: Option<usize>, rows: Option<u32>, columns: Option<u32>) -> sdk::Result {
    /// let n = gpu.fit("--n", n, || 1 << 24, |n| (4 * n, 8 * n))?;
    /// let [rows, columns] =
    ///     gpu.fit("--rows and --columns", [rows, columns], || [4096; 2], |[r, c]| (4 * r * c, 0))?;
    /// # Ok(()) }
    /// ```
    pub fn fit<G: GivenSize>(
        &self,
        flags: &str,
        given: G,
        default: impl FnOnce() -> G::Size,
        bytes: impl Fn(G::Wide) -> (u128, u128),
    ) -> Result<G::Size> {
        self.make_current()?;
        given.fit(&Budget::of(self)?, flags, default, bytes)
    }

    /// [`Gpu::fit`] for the usual case: this many `arrays` of `T`s on the device, and a copy of each and
    /// a reference on the host.
    pub fn fit_arrays<T, N: Side>(
        &self,
        flags: &str,
        given: Option<N>,
        default: N,
        arrays: u32,
    ) -> Result<N> {
        let (arrays, bytes) = (u128::from(arrays), size_of::<T>() as u128);
        self.fit(flags, given, || default, |len| (arrays * len * bytes, (arrays + 1) * len * bytes))
    }

    /// How many items one launch may take, to stay under half a second on a card with the display
    /// watchdog. It is at least 1, and `usize::MAX` on any other card.
    pub fn per_launch(&self, each: Flops) -> usize {
        let device = self.info();
        if !device.has_watchdog {
            return usize::MAX;
        }
        let f32_flops = match each {
            Flops::F32(flops) => flops,
            // A driver that does not say is taken to have the slowest ratio.
            Flops::F64(flops) => flops * f64::from(device.f64_ratio().unwrap_or(64)),
        };
        ((SECONDS_AT_PEAK * device.assumed_flops() / f32_flops) as usize).max(1)
    }

    /// Cuts `0..len` into a range for each launch, none longer than [`Gpu::per_launch`].
    pub fn launches(&self, len: usize, each: Flops) -> impl Iterator<Item = Range<usize>> + use<> {
        let most = self.per_launch(each);
        (0..len).step_by(most).map(move |start| start..len.min(start.saturating_add(most)))
    }
}
