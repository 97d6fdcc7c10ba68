//! Fits a problem's size to the free memory.

use crate::{Gpu, Result, memory::Budget};
use std::array;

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
    fn narrow(wide: u128) -> Self;
}

macro_rules! sides {
    ($($ty:ty)*) => {$(
        impl Side for $ty {
            fn widen(self) -> u128 {
                self as u128
            }

            fn narrow(wide: u128) -> Self {
                wide as Self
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
        let side = |i: usize| self[i].or(default.map(|sides| sides[i]));
        let mut size: [u128; N] =
            array::from_fn(|i| side(i).expect("a side is given or has a default").widen());
        let bytes = |size: &[u128]| bytes(array::from_fn(|i| size[i]));
        shrink(budget, flags, &mut size, &|i| self[i].is_none(), &bytes)?;
        Ok(size.map(T::narrow))
    }
}

/// Not generic, so that it is compiled once and not in every sample.
fn shrink(
    budget: &Budget,
    flags: &str,
    size: &mut [u128],
    is_default: &dyn Fn(usize) -> bool,
    bytes: &dyn Fn(&[u128]) -> (u128, u128),
) -> Result {
    let spell = |size: &[u128]| Vec::from_iter(size.iter().map(u128::to_string)).join(" x ");
    let (usual, mut short_of, roomy) = (spell(size), None, budget.with_headroom());
    while let Some(shortfall) = roomy.shortfall(bytes(size)) {
        let shrinkable = (0..size.len()).filter(|&i| is_default(i) && size[i] > 1);
        let Some(longest) = shrinkable.max_by_key(|&i| size[i]) else { break };
        size[longest] = size[longest].div_ceil(2);
        short_of = Some(shortfall.place());
    }
    budget.require(flags, bytes(size))?;
    if let Some(place) = short_of {
        let to = spell(size);
        eprintln!("note: the default size is reduced from {usual} to {to} to fit the free {place}");
    }
    Ok(())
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
}
