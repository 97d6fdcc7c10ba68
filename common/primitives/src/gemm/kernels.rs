//! Which kernels each type has, and how fast each goes.

use super::maps;
use crate::Queue;
use algorithms::{
    Algorithm,
    gemm::{
        Element, FewRows, Gemm, OnCores, OnHopper, OnTensorCores, Operand, Problem, Tile, cores,
        hopper::{self, Factor, Gathered},
        tensor::{self, RowMajor},
    },
};
use gpu_runtime::Result;
use std::{any::type_name, marker::PhantomData};
use support::mma::{self, Fp8, Tf32, bf16, f16};

/// A type that [`Queue::gemm`] multiplies, and the type of its C: `f32` and `f64` have their own, [`f16`](struct@f16),
/// [`bf16`], [`Tf32`] and [`Fp8`] have `f32`, and `i8` has `i32`.
pub trait GemmElement: Kernels {}

/// What does a kernel's arithmetic.
#[derive(Clone, Copy, PartialEq)]
pub enum Units {
    /// The plain cores, with no tile in shared memory.
    Registers,
    Cores,
    TensorCores,
    Hopper,
}

/// What a kernel asks of the operands.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    ShortStrides,
    Quads,
    /// It packs an operand that is not K-major and aligned.
    KMajor,
    /// The same for A. B must be row-major and aligned.
    RowMajorB,
}

/// What has been fitted to a kernel's times on an H100 and an H200.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The share of the arithmetic units' peak that it reaches.
    pub efficiency: f64,
    /// The cycles that a block takes for a slab, beyond the arithmetic, if no other block fills them.
    pub stall: f64,
    /// The cycles that it takes to start and to end a piece of work.
    pub piece: f64,
}

/// A kernel, as it would take one problem.
pub struct Candidate<T: Element> {
    pub name: &'static str,
    pub units: Units,
    pub needs: Needs,
    pub pace: Pace,
    pub tile: Tile,
    pub threads: usize,
    pub cluster: usize,
    pub streams: bool,
    /// The most splits that it adds up by itself.
    pub most_joined: usize,
    /// The most slabs of B that it keeps from tile to tile.
    pub kept_slabs: usize,
    /// Whether it writes one tile while it multiplies the next.
    pub is_ping_pong: bool,
    pub min_blocks: usize,
    pub shared_bytes: usize,
    /// It takes the blocks and the batches.
    pub launch: unsafe fn(&mut Queue, usize, usize, Problem<T>) -> Result,
}

impl<T: Element> Candidate<T> {
    /// How many of its tiles cover a C of this size, down and across.
    pub fn tiles(&self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        [rows.div_ceil(self.tile.rows), columns.div_ceil(self.tile.columns)]
    }
}

pub fn has_short_strides<T>(operand: Operand<T>) -> bool {
    operand.line_stride.max(operand.depth_stride) <= u32::MAX as usize / size_of::<T>()
}

/// Whether C is row-major, and each row is whole, aligned chunks of 16 bytes. The TMA writes no less.
pub fn has_aligned_rows<T: Element>(Problem { b, c, .. }: &Problem<T>) -> bool {
    let bytes = (b.lines | c.row_stride | c.matrix_stride).wrapping_mul(size_of::<T::Sum>());
    c.column_stride == 1 && (c.start.address() as usize | bytes).is_multiple_of(16)
}

/// A kernel's arguments, as the host makes them.
trait Launched<T: Element>: Gemm<T> {
    const KIND: (Units, Needs);
    const MAX_JOINED: usize = 1;
    const KEPT_SLABS: usize = 0;
    const IS_PING_PONG: bool = false;
    fn new(problem: Problem<T>, batches: usize, queue: &Queue) -> Result<Self>;
}

impl<T: Element> Launched<T> for FewRows<T> {
    const KIND: (Units, Needs) = (Units::Registers, Needs::Nothing);

    fn new(problem: Problem<T>, _: usize, _: &Queue) -> Result<Self> {
        Ok(Self(problem))
    }
}

impl<T: Element, S: cores::Tiling, const IN_QUADS: bool> Launched<T> for OnCores<T, S, IN_QUADS> {
    const KIND: (Units, Needs) =
        (Units::Cores, if IN_QUADS { Needs::Quads } else { Needs::ShortStrides });

    fn new(problem: Problem<T>, _: usize, _: &Queue) -> Result<Self> {
        Ok(Self(problem, PhantomData))
    }
}

impl<T: Element + mma::Element<Sum = <T as Element>::Sum>, S: tensor::Tiling> Launched<T>
    for OnTensorCores<T, S>
{
    const KIND: (Units, Needs) =
        (Units::TensorCores, if S::B_IS_ROW_MAJOR { Needs::RowMajorB } else { Needs::KMajor });

    fn new(problem: Problem<T>, _: usize, _: &Queue) -> Result<Self> {
        Ok(Self(problem, PhantomData))
    }
}

impl<T: Factor, S: hopper::Tiling> Launched<T> for OnHopper<T, S> {
    const KIND: (Units, Needs) =
        (Units::Hopper, if S::GATHERS { Needs::ShortStrides } else { Needs::KMajor });
    const MAX_JOINED: usize = if S::JOINS { hopper::MAX_JOINED } else { 1 };
    const KEPT_SLABS: usize = S::KEPT_SLABS;
    const IS_PING_PONG: bool = S::TEAMS > 1;

    fn new(problem: Problem<T>, batches: usize, queue: &Queue) -> Result<Self> {
        maps::arguments(problem, batches, queue.primitives().gpu.info().is_emulator)
    }
}

fn candidate<T: Element, K: Launched<T>>(
    problem: &Problem<T>,
    [efficiency, stall, piece]: [f64; 3],
) -> Candidate<T> {
    Candidate {
        name: type_name::<K>(),
        units: K::KIND.0,
        needs: K::KIND.1,
        pace: Pace { efficiency, stall, piece },
        tile: K::tile(problem),
        threads: K::THREADS,
        cluster: <K as Algorithm>::CLUSTER,
        streams: K::STREAMS,
        most_joined: K::MAX_JOINED,
        kept_slabs: K::KEPT_SLABS,
        is_ping_pong: K::IS_PING_PONG,
        min_blocks: K::MIN_BLOCKS,
        shared_bytes: K::SHARED_BYTES,
        launch: |queue, blocks, batches, problem| {
            let cluster =
                if problem.schedule.is_joined { problem.schedule.splits.value } else { 1 };
            let arguments = K::new(problem, batches, queue)?;
            // SAFETY: as the caller promises.
            unsafe { queue.launch_clusters(blocks, K::THREADS, cluster, arguments) }
        },
    }
}

/// It cannot be named outside this crate.
pub trait Kernels: Element {
    /// The unsigned integer of the same size.
    type Bits: bytemuck::Pod;
    fn candidates(problem: &Problem<Self>) -> Vec<Candidate<Self>>;
}

macro_rules! kernels {
    ($($($ty:ty),+: $bits:ty => $list:tt)*) => { $($(kernels!(@of $ty, $bits, $list);)+)* };
    (@of $ty:ty, $bits:ty, { $($kernel:ty: $pace:expr;)* }) => {
        impl GemmElement for $ty {}

        impl Kernels for $ty {
            type Bits = $bits;

            fn candidates(problem: &Problem<Self>) -> Vec<Candidate<Self>> {
                vec![$(candidate::<Self, $kernel>(problem, $pace)),*]
            }
        }
    };
}

// `kernels/gemm`, `gemm_tensor` and `gemm_hopper` have the same lists. The numbers are a `Pace`. Those of
// `bf16` serve the other narrow types too, but for FP8's efficiencies: `mma.sync` takes two instructions for it.
// The ping-pong is `i8`'s alone.
kernels! {
    f32: u32 => {
        FewRows<Self>: [0.73, 1100.0, 2400.0];
        OnCores<Self, cores::Thin, true>: [0.53, 280.0, 2100.0];
        OnCores<Self, cores::Small, true>: [0.53, 95.0, 1600.0];
        OnCores<Self, cores::Medium, true>: [0.84, 330.0, 2000.0];
        OnCores<Self, cores::Large, true>: [0.84, 0.0, 4300.0];
        OnCores<Self, cores::Small, false>: [0.68, 350.0, 1900.0];
        OnCores<Self, cores::Narrow, false>: [0.78, 510.0, 1200.0];
        OnCores<Self, cores::Middle, false>: [0.82, 460.0, 1200.0];
        OnCores<Self, cores::Medium, false>: [0.88, 520.0, 1700.0];
        OnCores<Self, cores::Large, false>: [0.77, 0.0, 4000.0];
    }
    f64: u64 => {
        FewRows<Self>: [0.71, 0.0, 8400.0];
        OnCores<Self, cores::Small, true>: [0.50, 210.0, 1500.0];
        OnCores<Self, cores::Square, true>: [0.69, 0.0, 4000.0];
        OnCores<Self, cores::Small, false>: [0.60, 220.0, 1800.0];
        OnCores<Self, cores::Square, false>: [0.73, 0.0, 4400.0];
        OnTensorCores<Self, tensor::Thin>: [0.99, 16.0, 1900.0];
        OnTensorCores<Self, tensor::Small>: [0.98, 28.0, 2200.0];
        OnTensorCores<Self, tensor::Square>: [0.86, 0.0, 3000.0];
        OnHopper<Self, hopper::Tiny64>: [0.99, 180.0, 490.0];
        OnHopper<Self, hopper::Thin64>: [0.99, 300.0, 1000.0];
        OnHopper<Self, hopper::Small64>: [0.99, 230.0, 4100.0];
        OnHopper<Self, hopper::Medium64>: [0.85, 0.0, 7300.0];
        OnHopper<Self, hopper::Square64>: [0.88, 0.0, 5400.0];
        OnHopper<Self, Gathered<hopper::Tiny64>>: [0.40, 24.0, 600.0];
        OnHopper<Self, Gathered<hopper::Small64>>: [0.68, 320.0, 1200.0];
        OnHopper<Self, Gathered<hopper::Medium64>>: [0.58, 0.0, 1900.0];
        OnHopper<Self, Gathered<hopper::Square64>>: [0.73, 0.0, 4500.0];
    }
    f16, bf16: u16 => {
        FewRows<Self>: [0.72, 730.0, 1900.0];
        OnCores<Self, cores::Medium, false>: [0.83, 620.0, 850.0];
        OnTensorCores<Self, tensor::Thin>: [0.29, 19.0, 1300.0];
        OnTensorCores<Self, tensor::Small>: [0.25, 11.0, 960.0];
        OnTensorCores<Self, tensor::Square>: [0.42, 0.0, 2000.0];
        OnTensorCores<Self, tensor::Large>: [0.54, 0.0, 3200.0];
        OnTensorCores<Self, tensor::Tall>: [0.29, 600.0, 980.0];
        OnTensorCores<Self, RowMajor<tensor::Thin>>: [0.29, 19.0, 1300.0];
        OnTensorCores<Self, RowMajor<tensor::Small>>: [0.25, 11.0, 960.0];
        OnTensorCores<Self, RowMajor<tensor::Square>>: [0.42, 0.0, 2000.0];
        OnTensorCores<Self, RowMajor<tensor::Large>>: [0.54, 0.0, 3200.0];
        OnHopper<Self, hopper::Small>: [0.92, 90.0, 1300.0];
        OnHopper<Self, hopper::Flat>: [0.97, 0.0, 3100.0];
        OnHopper<Self, hopper::Narrow>: [0.62, 0.0, 1200.0];
        OnHopper<Self, hopper::Square>: [0.93, 0.0, 2700.0];
        OnHopper<Self, hopper::Wide>: [0.94, 0.0, 4000.0];
        OnHopper<Self, hopper::Paired>: [0.89, 0.0, 5100.0];
        OnHopper<Self, Gathered<hopper::Small>>: [0.59, 1900.0, 120.0];
    }
    Tf32: u32 => {
        FewRows<Self>: [0.72, 730.0, 1900.0];
        OnCores<Self, cores::Medium, false>: [0.83, 620.0, 850.0];
        OnTensorCores<Self, tensor::Thin>: [0.29, 19.0, 1300.0];
        OnTensorCores<Self, tensor::Small>: [0.25, 11.0, 960.0];
        OnTensorCores<Self, tensor::Square>: [0.42, 0.0, 2000.0];
        OnTensorCores<Self, tensor::Large>: [0.54, 0.0, 3200.0];
        OnHopper<Self, hopper::Square>: [0.93, 0.0, 2700.0];
        OnHopper<Self, hopper::Paired>: [0.89, 0.0, 5100.0];
    }
    Fp8: u8 => {
        FewRows<Self>: [0.72, 730.0, 1900.0];
        OnCores<Self, cores::Medium, false>: [0.83, 620.0, 850.0];
        OnTensorCores<Self, tensor::Thin>: [0.14, 19.0, 1300.0];
        OnTensorCores<Self, tensor::Small>: [0.12, 11.0, 960.0];
        OnTensorCores<Self, tensor::Square>: [0.21, 0.0, 2000.0];
        OnHopper<Self, hopper::Square>: [0.80, 0.0, 2700.0];
        OnHopper<Self, hopper::Paired>: [0.85, 0.0, 5100.0];
    }
    i8: u8 => {
        FewRows<Self>: [0.72, 730.0, 1900.0];
        OnCores<Self, cores::Medium, false>: [0.83, 620.0, 850.0];
        OnTensorCores<Self, tensor::Thin>: [0.29, 19.0, 1300.0];
        OnTensorCores<Self, tensor::Small>: [0.25, 11.0, 960.0];
        OnTensorCores<Self, tensor::Square>: [0.42, 0.0, 2000.0];
        OnTensorCores<Self, tensor::Large>: [0.54, 0.0, 3200.0];
        OnHopper<Self, hopper::Square>: [0.93, 0.0, 2700.0];
        OnHopper<Self, hopper::Paired>: [0.89, 0.0, 5100.0];
        OnHopper<Self, hopper::PingPong>: [0.83, 0.0, 1000.0];
    }
}
