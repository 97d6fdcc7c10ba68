//! Draws inputs, puts them at odd offsets in their buffers, and compares what comes back.

use bytemuck::Pod;
use primitives::{Primitives, Queue, Slice, SliceMut};
use rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use sdk::{Buffer, Error, Result, runtime::Gpu};
use std::{any::type_name, fmt::Debug, ops::Range};

pub struct Trial<'a> {
    pub gpu: &'a Gpu,
    pub primitives: &'a Primitives<'a>,
    /// One for a whole property, so that each call meets what earlier ones have left in its scratch.
    pub queue: Queue<'a>,
    pub rng: Xoshiro256PlusPlus,
    pub longest: usize,
    /// Of the results that are not exact, in units of their type's ε.
    pub worst_error: f64,
}

impl<'a> Trial<'a> {
    pub fn new(
        gpu: &'a Gpu,
        primitives: &'a Primitives,
        seed: u64,
        longest: usize,
    ) -> Result<Self> {
        let (queue, rng) = (Queue::new(primitives)?, Xoshiro256PlusPlus::seed_from_u64(seed));
        Ok(Self { gpu, primitives, queue, rng, longest, worst_error: 0.0 })
    }

    /// None, one, a few, some, many, and one that is at or beside a multiple of a `tile`.
    pub fn lengths(&mut self, tile: usize) -> [usize; 6] {
        let mut below = |end: usize| self.rng.random_range(end / 2..=end).min(self.longest);
        [0, 1, below(40), below(1500), below(self.longest), tile - 1 + below(4) % 3]
    }

    /// A length at which each block of a kernel that loops gets more than one of its tiles.
    pub fn looping_length(&self) -> usize {
        self.gpu.info().multiprocessors as usize * 2048 * 16 * 2 + 77
    }

    /// Elements with any bits.
    pub fn any<T: Pod>(&mut self, len: usize) -> Vec<T> {
        let mut values = vec![T::zeroed(); len];
        self.rng.fill_bytes(bytemuck::cast_slice_mut(&mut values));
        values
    }

    /// Elements that are each one of `kinds`.
    pub fn among<T: Copy>(&mut self, kinds: &[T], len: usize) -> Vec<T> {
        (0..len).map(|_| kinds[self.rng.random_range(..kinds.len())]).collect()
    }

    /// Copies `values` to the device, between margins of random bits. Half start a buffer.
    pub fn place<T: Pod>(&mut self, values: &[T]) -> Result<Placed<T>> {
        self.place_in_units(values, 1)
    }

    /// The same, at a multiple of `unit` elements.
    pub fn place_in_units<T: Pod>(&mut self, values: &[T], unit: usize) -> Result<Placed<T>> {
        let start = unit * self.rng.random_range(..40usize).saturating_sub(20);
        let (mut whole, range) = (self.any(start + values.len() + 3), start..start + values.len());
        whole[range.clone()].copy_from_slice(values);
        Ok(Placed { buffer: self.gpu.upload(&whole)?, whole, range })
    }

    /// An output, of random bits at first.
    pub fn output<T: Pod>(&mut self, len: usize) -> Result<Placed<T>> {
        let values = self.any(len);
        self.place(&values)
    }
}

pub struct Placed<T> {
    buffer: Buffer<T>,
    /// What the buffer had at first.
    whole: Vec<T>,
    range: Range<usize>,
}

impl<T: Pod + Debug> Placed<T> {
    /// Fails unless it has the `expected` elements from `first` on, and nothing else has changed.
    pub fn holds_from(&self, what: &str, first: usize, expected: &[T]) -> Result {
        let (mut whole, Range { start, end }) = (self.whole.clone(), self.range.clone());
        whole[start..end][first..][..expected.len()].copy_from_slice(expected);
        let what = format!("{what} at {start}..{end} of its buffer");
        same(&what, &self.buffer.download()?, &whole)
    }

    /// Its elements. Fails if anything beside them has changed.
    pub fn elements(&self) -> Result<Vec<T>> {
        let elements = self.buffer.slice(self.range.clone()).download()?;
        self.holds("the margin", &elements).map(|()| elements)
    }

    pub fn holds(&self, what: &str, expected: &[T]) -> Result {
        self.holds_from(what, 0, expected)
    }
}

impl<'a, T> From<&'a Placed<T>> for Slice<'a, T> {
    fn from(placed: &'a Placed<T>) -> Self {
        placed.buffer.slice(placed.range.clone())
    }
}

impl<'a, T> From<&'a mut Placed<T>> for SliceMut<'a, T> {
    fn from(placed: &'a mut Placed<T>) -> Self {
        placed.buffer.slice_mut(placed.range.clone())
    }
}

/// Fails unless the two have the same bits.
pub fn same<T: Pod + Debug>(what: &str, got: &[T], expected: &[T]) -> Result {
    let differs = |&at: &usize| bytemuck::bytes_of(&got[at]) != bytemuck::bytes_of(&expected[at]);
    (0..expected.len()).find(differs).map_or(Ok(()), |at| {
        let (got, expected, element) = (got[at], expected[at], type_name::<T>());
        Err(Error::new(format!("{what}: {element} {at} is {got:?}, not {expected:?}")))
    })
}

/// Runs a block once for each type, which is `T` in it.
#[macro_export]
macro_rules! for_types {
    ($($ty:ty),* => $body:block) => {$({
        type T = $ty;
        $body
    })*};
}
