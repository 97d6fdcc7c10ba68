//! GEMM, by each of its kernels and by the rule, in every layout.
//!
//! The elements are small whole numbers, so every sum is exact in any order and any type.

use crate::trial::Trial;
use bytemuck::Pod;
use primitives::{
    Fp8, GemmElement, GemmOverride, GemmPlan, GemmSharing::*, Matrix, Tf32, bf16, f16,
};
use rand::RngExt;
use sdk::{Error, Result};
use std::{collections::BTreeSet, fmt::Debug};

/// A type, and a value that spoils any sum that it gets into.
trait Whole: Pod + Debug {
    fn of(whole: i32) -> Self;
    fn poison() -> Self;
}

macro_rules! wholes {
    ($($ty:ty: $from_f32:expr, $poison:expr;)*) => {$(
        impl Whole for $ty {
            fn of(whole: i32) -> Self {
                $from_f32(whole as f32)
            }

            fn poison() -> Self {
                $from_f32($poison)
            }
        }
    )*};
}

wholes! {
    f32: f32::from, f32::NAN;
    f64: f64::from, f32::NAN;
    f16: f16::from_f32, f32::NAN;
    bf16: bf16::from_f32, f32::NAN;
    Tf32: Tf32::from_f32, f32::INFINITY;
    Fp8: |it: f32| Fp8::from_f64(it.into()), f32::NAN;
    i8: |it| it as i8, 101.0;
    i32: |it| it as i32, 1e6;
}

#[derive(Debug)]
struct Layout {
    size: [usize; 3],
    is_row_major: bool,
    leading_dimension: usize,
    batch_stride: usize,
}

impl Layout {
    /// For that many batches, rows and columns. All strides are multiples of `unit`.
    fn draw(trial: &mut Trial, size @ [_, rows, columns]: [usize; 3], unit: usize) -> Self {
        let is_row_major = trial.rng.random();
        let (runs, run) = if is_row_major { (rows, columns) } else { (columns, rows) };
        let [gap, batch_gap] = [(); 2].map(|()| unit * trial.rng.random_range(..3usize));
        // A batch's matrices lie one after another, or side by side.
        let (leading_dimension, batch_stride) = match trial.rng.random_ratio(3, 4) {
            true => (run + gap, runs * (run + gap) + batch_gap),
            false => (size[0] * (run + batch_gap) + gap, run + batch_gap),
        };
        Self { size, is_row_major, leading_dimension, batch_stride }
    }

    fn describe<D>(&self, data: D) -> Matrix<D> {
        let [batches, rows, columns] = self.size;
        let matrix = if self.is_row_major { Matrix::row_major } else { Matrix::column_major };
        matrix(data, rows, columns)
            .leading_dimension(self.leading_dimension)
            .batches(batches, self.batch_stride)
    }

    /// Lays dense row-major matrices out, with poison between them, and nothing after the last element.
    fn spread<T: Whole>(&self, dense: &[i32]) -> Vec<T> {
        let ([_, rows, columns], mut spread) = (self.size, Vec::new());
        for (at, &whole) in dense.iter().enumerate() {
            let (batch, row, column) = (at / columns / rows, at / columns % rows, at % columns);
            let (run, within) = if self.is_row_major { (row, column) } else { (column, row) };
            let to = batch * self.batch_stride + run * self.leading_dimension + within;
            spread.resize(spread.len().max(to + 1), T::poison());
            spread[to] = T::of(whole);
        }
        spread
    }
}

/// Returns the kernel that multiplied. With a `unit` of 16, every side and address suits every kernel.
fn multiplies<T: GemmElement<Sum: Whole> + Whole>(
    trial: &mut Trial,
    sides: [usize; 3],
    unit: usize,
    forced: Option<GemmPlan>,
) -> Result<Option<String>> {
    let [m, n, k] = sides.map(|side| side.next_multiple_of(unit));
    let batches = trial.among(&[1, 1, 2], 1)[0];
    let [a_batches, b_batches] = [(); 2].map(|()| trial.among(&[1, batches], 1)[0]);
    let (alpha, beta) = trial.among(&[(1, 0), (3, 0), (1, 1), (2, -3)], 1)[0];
    let sizes = [[a_batches, m, k], [b_batches, k, n], [batches, m, n]];
    let [a, b, c] = sizes.map(|size| trial.among(&[-3, -2, -1, 1, 2, 3], size.iter().product()));
    let mut expected: Vec<i32> = c.iter().map(|it| beta * it).collect();
    for (at, row) in expected.chunks_mut(n.max(1)).enumerate() {
        let (of_a, of_b) = (&a[at % (a_batches * m) * k..][..k], &b[at / m % b_batches * k * n..]);
        for (factor, of_b) in of_a.iter().zip(of_b.chunks(n)) {
            row.iter_mut().zip(of_b).for_each(|(sum, other)| *sum += alpha * factor * other);
        }
    }

    let mut layouts = sizes.map(|size| Layout::draw(trial, size, unit));
    // With `unit` 16 every kernel takes part, so that each has its number. Some need a row-major B.
    if let Some(plan) = forced.filter(|_| unit > 1 && size_of::<T>() == 2) {
        let at = usize::from(!plan.swaps);
        while layouts[at].is_row_major == plan.swaps {
            layouts[at] = Layout::draw(trial, sizes[at], unit);
        }
    }
    // The TMA writes only an aligned, row-major C. The other `unit` tries the other way to write.
    if let Some(plan) = forced.filter(|_| unit > 1 && size_of::<T>() == 1) {
        while layouts[2].is_row_major == plan.swaps {
            layouts[2] = Layout::draw(trial, sizes[2], unit);
        }
    }
    let [a_layout, b_layout, c_layout] = &layouts;
    let mut c = c_layout.spread::<T::Sum>(&c);
    if beta == 0 {
        c.fill(Whole::poison());
    }
    let a = trial.place_in_units(&a_layout.spread::<T>(&a), unit)?;
    let b = trial.place_in_units(&b_layout.spread::<T>(&b), unit)?;
    let mut c = trial.place_in_units(&c, unit)?;
    let (a, b, out) = (a_layout.describe(&a), b_layout.describe(&b), c_layout.describe(&mut c));
    trial.queue.gemm_with(
        forced.map(GemmOverride::Plan),
        Whole::of(alpha),
        a,
        b,
        Whole::of(beta),
        out,
    )?;
    let choice = trial.queue.last_gemm();
    let name = format!("{choice:?}, alpha {alpha}, beta {beta}, {layouts:?}");
    c.holds(&name, &c_layout.spread(&expected))?;
    Ok(choice.map(|it| it.kernel()))
}

/// `of_cores` is how many kernels the type has without tensor cores. Returns the kernels that ran.
fn of_type<T: GemmElement<Sum: Whole> + Whole>(
    trial: &mut Trial,
    of_cores: usize,
) -> Result<BTreeSet<String>> {
    // It grows with the longest input, and is 161 on the emulator.
    let (most, mut used) = (trial.longest.isqrt().min(500), BTreeSet::new());
    for unit in [1, 16] {
        // The plans count round, so the kernels end where one comes again.
        for kernel in 0.. {
            let mut sides =
                [most / 4, 2 * most, 4 * most].map(|most| trial.rng.random_range(1..=most.max(1)));
            sides.rotate_left(trial.rng.random_range(..3usize));
            let sharing = trial.among(
                &[Splits(1), Splits(3), Splits(20), Streamed(1), Streamed(8), Joined(3), Joined(8)],
                1,
            )[0];
            let panel_bytes = trial.among(&[0, usize::MAX, usize::MAX], 1)[0];
            let plan = GemmPlan { swaps: trial.rng.random(), kernel, sharing, panel_bytes };
            let name = multiplies::<T>(trial, sides, unit, Some(plan))?;
            if kernel > 0 && name.as_ref().is_none_or(|it| it.starts_with("FewRows")) {
                break;
            }
            used.extend(name);
        }
    }
    // Few splits and many, panels along every side, and a tile that many workers share.
    for (sides, kernel, sharing) in [
        ([9, 9, 400], 0, Splits(2)),
        ([9, 9, 4000], 0, Splits(99)),
        ([259, 258, 257], of_cores, Splits(1)),
        ([9, 9, 400], 1, Streamed(8)),
    ] {
        let plan = GemmPlan { swaps: false, kernel, sharing, panel_bytes: 0 };
        multiplies::<T>(trial, sides, 1, Some(plan))?;
    }
    for sides in [
        [0, 5, 5],
        [5, 0, 5],
        [3, 37, 0],
        [1, 1, 1],
        [1, 300, 200],
        [300, 1, 200],
        [5, 6, trial.longest.min(1 << 20)],
        [70, 70, 3],
    ] {
        multiplies::<T>(trial, sides, 1, None)?;
    }
    match used
        .iter()
        .filter(|kernel| !kernel.contains("Tensor") && !kernel.contains("Hopper"))
        .count()
    {
        count if count == of_cores => Ok(used),
        _ => Err(Error::new(format!("only these kernels ran: {used:?}"))),
    }
}

pub fn gemm_f32(trial: &mut Trial) -> Result {
    of_type::<f32>(trial, 10).map(drop)
}

pub fn gemm_f64(trial: &mut Trial) -> Result {
    of_type::<f64>(trial, 5).map(drop)
}

pub fn gemm_16_bits(trial: &mut Trial) -> Result {
    of_type::<f16>(trial, 2)?;
    of_type::<bf16>(trial, 2).map(drop)
}

pub fn gemm_tf32_and_i8(trial: &mut Trial) -> Result {
    of_type::<Tf32>(trial, 2)?;
    let has_hopper = of_type::<i8>(trial, 2)?.iter().any(|kernel| kernel.contains("Hopper"));
    if has_hopper { ping_pong(trial) } else { Ok(()) }
}

/// Gives each of Hopper's ping-pong blocks three or four tiles, with more slabs to a tile than its ring holds.
fn ping_pong(trial: &mut Trial) -> Result {
    let columns = 3 * 128 * (trial.gpu.info().multiprocessors as usize / 2) + 5;
    let plan = GemmPlan { swaps: false, kernel: 8, sharing: Splits(1), panel_bytes: usize::MAX };
    for unit in [1, 16] {
        let kernel = multiplies::<i8>(trial, [250, columns, 800], unit, Some(plan))?;
        if !kernel.as_ref().is_some_and(|it| it.contains("PingPong")) {
            return Err(Error::new(format!("{kernel:?} ran in place of the ping-pong")));
        }
    }
    Ok(())
}

pub fn gemm_fp8(trial: &mut Trial) -> Result {
    of_type::<Fp8>(trial, 2).map(drop)
}
