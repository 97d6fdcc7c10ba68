//! Checks the arguments of an FFT, and launches its plan.

mod plan;

use crate::{Complex, FftFloat, Queue, Slice, SliceMut, queue};
use algorithms::Algorithm;
use fft_kernels::{Direct, Pass, Pointwise, Rows};
use gpu_runtime::{Error, Result};
use plan::{Direction, Launch, Plan};

const PTX: &str = gpu_runtime::ptx!(fft_kernels);
/// Padded for Bluestein's algorithm, a line must still have 32-bit indices.
const MAX_SIDE: usize = 1 << 30;

/// In each of these, `shape` is that of one signal: `[n]`, `[rows, columns]` or more axes, row-major. The
/// input is any number of signals, one after another. Signs and scales are NumPy's.
impl Queue<'_> {
    /// The discrete Fourier transform.
    pub fn fft<'s, T: FftFloat, const AXES: usize>(
        &mut self,
        input: impl Into<Slice<'s, Complex<T>>>,
        shape: [usize; AXES],
        output: impl Into<SliceMut<'s, Complex<T>>>,
    ) -> Result {
        self.complex_fft(input.into(), &shape, output.into(), Direction::Forward)
    }

    /// Undoes [`Queue::fft`], so it divides by the number of a signal's elements.
    pub fn inverse_fft<'s, T: FftFloat, const AXES: usize>(
        &mut self,
        input: impl Into<Slice<'s, Complex<T>>>,
        shape: [usize; AXES],
        output: impl Into<SliceMut<'s, Complex<T>>>,
    ) -> Result {
        self.complex_fft(input.into(), &shape, output.into(), Direction::Inverse)
    }

    /// [`Queue::fft`] of real numbers. Of the last axis's `n` frequencies it keeps the first `n / 2 + 1`,
    /// which the others mirror.
    pub fn real_fft<'s, T: FftFloat, const AXES: usize>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        shape: [usize; AXES],
        output: impl Into<SliceMut<'s, Complex<T>>>,
    ) -> Result {
        let _entered = self.enter()?;
        let (input, half) = (queue::input(input)?, halved(&shape)?);
        let signals = signals(input.len, &shape)?;
        let output = queue::of_length("output", elements(signals, &half), queue::output(output)?)?;
        let (from, to, n) = (input.address(), output.address(), shape[AXES - 1]);
        self.launch_plan::<T>(signals, &|plan| {
            plan.real(from, to, input.len / n, n);
            plan.axes(to, to, signals, &half, AXES - 1, Direction::Forward);
        })
    }

    /// Undoes [`Queue::real_fft`]. The `shape` is the real output's.
    pub fn inverse_real_fft<'s, T: FftFloat, const AXES: usize>(
        &mut self,
        input: impl Into<Slice<'s, Complex<T>>>,
        shape: [usize; AXES],
        output: impl Into<SliceMut<'s, T>>,
    ) -> Result {
        let _entered = self.enter()?;
        let (input, half) = (queue::input(input)?, halved(&shape)?);
        let signals = signals(input.len, &half)?;
        let output = queue::of_length("output", elements(signals, &shape), queue::output(output)?)?;
        let (from, to, n) = (input.address(), output.address(), shape[AXES - 1]);
        self.launch_plan::<T>(signals, &|plan| match AXES {
            1 => plan.inverse_real(from, to, signals, n),
            _ => plan.with_temporary(input.len, |plan, rows| {
                plan.axes(from, rows, signals, &half, AXES - 1, Direction::Inverse);
                plan.inverse_real(rows, to, output.len / n, n);
            }),
        })
    }

    fn complex_fft<T: FftFloat>(
        &mut self,
        input: Slice<Complex<T>>,
        shape: &[usize],
        output: SliceMut<Complex<T>>,
        direction: Direction,
    ) -> Result {
        let _entered = self.enter()?;
        let input = queue::input(input)?;
        let signals = signals(input.len, shape)?;
        let output = queue::of_length("output", input.len, queue::output(output)?)?;
        self.launch_plan::<T>(signals, &|plan| {
            plan.axes(input.address(), output.address(), signals, shape, shape.len(), direction)
        })
    }

    /// `fill` is called twice: to find how much scratch memory it takes, and then with its address.
    fn launch_plan<T: FftFloat>(&mut self, signals: usize, fill: &dyn Fn(&mut Plan<T>)) -> Result {
        const NOWHERE: u64 = 1 << 62;
        if signals == 0 {
            return Ok(());
        }
        self.primitives().with_fft(PTX);
        let mut plan = Plan::new(NOWHERE, fill);
        if plan.scratch_bytes > 0 {
            let [scratch] = self.scratch([plan.scratch_bytes])?;
            plan = Plan::new(scratch, fill);
        }
        for launch in plan.launches {
            // SAFETY: a plan keeps to the arrays and the scratch memory, whose lengths have been checked.
            unsafe {
                match launch {
                    Launch::Pass(it) => self.launch_pass(it),
                    Launch::Direct(it) => {
                        let blocks = self.looping_blocks::<Direct<T>>(it.elements)?;
                        self.launch(blocks, it)
                    }
                    Launch::Pointwise(it) => {
                        let blocks = self.looping_blocks::<Pointwise<T>>(it.elements)?;
                        self.launch(blocks, it)
                    }
                }?;
            }
        }
        Ok(())
    }

    /// The commonest rows have kernels of their own.
    ///
    /// # Safety
    /// The pass must keep to live arrays.
    unsafe fn launch_pass<T: FftFloat>(&mut self, pass: Pass<T>) -> Result {
        let Pass { ends, butterflies: rows, inner, length_bits, radix_bits, .. } = pass;
        let blocks = (rows << radix_bits).div_ceil(Pass::<T>::TILE);
        let is_f32_rows = size_of::<T>() == 4 && inner == 1 && length_bits == radix_bits;
        // SAFETY: as the caller promises.
        unsafe {
            match is_f32_rows.then_some(length_bits) {
                Some(9) => self.launch(blocks, Rows::<T, 9> { ends, rows }),
                Some(10) => self.launch(blocks, Rows::<T, 10> { ends, rows }),
                Some(11) => self.launch(blocks, Rows::<T, 11> { ends, rows }),
                Some(12) => self.launch(blocks, Rows::<T, 12> { ends, rows }),
                _ => self.launch(blocks, pass),
            }
        }
    }
}

fn require_sides(shape: &[usize]) -> Result {
    match !shape.is_empty() && shape.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        true => Ok(()),
        false => Err(Error::new(format!("`shape` needs sides of 1 to {MAX_SIDE}, not {shape:?}"))),
    }
}

/// The shape of a real signal's spectrum.
fn halved<const AXES: usize>(shape: &[usize; AXES]) -> Result<[usize; AXES]> {
    require_sides(shape)?;
    Ok(std::array::from_fn(|axis| if axis + 1 == AXES { shape[axis] / 2 + 1 } else { shape[axis] }))
}

fn elements(signals: usize, shape: &[usize]) -> usize {
    shape.iter().fold(signals, |product, &side| product.saturating_mul(side))
}

fn signals(len: usize, shape: &[usize]) -> Result<usize> {
    require_sides(shape)?;
    match elements(1, shape) {
        each if len.is_multiple_of(each) => Ok(len / each),
        each => Err(Error::new(format!("`input` needs a multiple of {each} elements, not {len}"))),
    }
}
