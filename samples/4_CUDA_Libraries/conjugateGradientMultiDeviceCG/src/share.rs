//! Some rows of the system, on one GPU, and the launches that work on them.

use arrays::Sparse;
use conjugate_gradient_multi_device_kernels as kernels;
use conjugate_gradient_steps_kernels as steps;
use sdk::{Buffer, Gpu, Module, Result, kernel, launch, module};
use std::{mem, ops::Range};

const THREADS: u32 = 256;

/// A module belongs to one device.
pub struct Modules {
    own: Module,
    steps: Module,
}

impl Modules {
    pub fn load(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            own: module!(gpu, conjugate_gradient_multi_device_kernels)?,
            steps: module!(gpu, conjugate_gradient_steps_kernels)?,
        })
    }
}

pub struct Share<'a> {
    pub gpu: &'a Gpu,
    pub rows: Range<usize>,
    /// From the first to the last that its rows use.
    pub columns: Range<usize>,
    pub x: Buffer<f32>,
    pub direction: Buffer<f32>,
    /// The direction at its `columns`.
    pub gathered: Buffer<f32>,
    /// Each block's part of the latest dot product.
    pub dot_parts: Buffer<f32>,
    modules: &'a Modules,
    matrix: (Buffer<u32>, Buffer<u32>, Buffer<f32>),
    residual: Buffer<f32>,
    product: Buffer<f32>,
    rho: Buffer<f32>,
    last_rho: Buffer<f32>,
    curvature: Buffer<f32>,
}

impl<'a> Share<'a> {
    pub fn new(gpu: &'a Gpu, modules: &'a Modules, a: &Sparse, rows: Range<usize>) -> Result<Self> {
        let starts = &a.row_starts[rows.start..=rows.end];
        let entries = starts[0] as usize..starts[rows.len()] as usize;
        let used = &a.columns[entries.clone()];
        let (first, end) =
            (used.iter().min().map_or(0, |&it| it), used.iter().max().map_or(0, |it| it + 1));
        let counted_from =
            |list: &[u32], base: u32| gpu.upload(&Vec::from_iter(list.iter().map(|it| it - base)));
        let (vector, scalar) = (|| gpu.zeros(rows.len()), || gpu.zeros(1));
        let blocks =
            rows.len().div_ceil(THREADS as usize).min(8 * gpu.info().multiprocessors as usize);
        Ok(Self {
            gpu,
            columns: first as usize..end as usize,
            x: vector()?,
            direction: vector()?,
            gathered: gpu.zeros((end - first) as usize)?,
            dot_parts: gpu.zeros(blocks)?,
            modules,
            matrix: (
                counted_from(starts, starts[0])?,
                counted_from(used, first)?,
                gpu.upload(&a.values[entries])?,
            ),
            residual: vector()?,
            product: vector()?,
            rho: scalar()?,
            last_rho: scalar()?,
            curvature: scalar()?,
            rows,
        })
    }

    /// With x at 0, the residual and the first direction are b.
    pub fn start(&mut self, b: &[f32]) -> Result {
        self.x.copy_from(&vec![0.0; self.rows.len()])?;
        self.residual.copy_from(&b[self.rows.clone()])?;
        self.direction.copy_from(&b[self.rows.clone()])
    }

    /// Queues A times the direction, and the dot product of those two.
    pub fn multiply(&mut self) -> Result {
        let (multiply, dot) = (
            kernel!(self.modules.own, kernels::multiply)?,
            kernel!(self.modules.own, kernels::dot)?,
        );
        let ((row_starts, columns, values), blocks) = (&self.matrix, self.dot_parts.len());
        launch!(multiply<<<blocks, THREADS>>>(row_starts, columns, values, &self.gathered, &mut self.product))?;
        launch!(dot<<<blocks, THREADS>>>(&self.direction, &self.product, &mut self.dot_parts))
    }

    /// Queues the step, and the new residual's dot product with itself.
    pub fn descend(&mut self, rho: f32, curvature: f32) -> Result {
        self.rho.copy_from(&[rho])?;
        self.curvature.copy_from(&[curvature])?;
        let (descend, dot) = (
            kernel!(self.modules.steps, steps::descend)?,
            kernel!(self.modules.own, kernels::dot)?,
        );
        let blocks = self.dot_parts.len();
        launch!(descend<<<blocks, THREADS>>>(&self.rho, &self.curvature, &self.direction, &self.product, &mut self.x, &mut self.residual))?;
        launch!(dot<<<blocks, THREADS>>>(&self.residual, &self.residual, &mut self.dot_parts))
    }

    /// Queues the next direction.
    pub fn turn(&mut self, rho: f32) -> Result {
        mem::swap(&mut self.rho, &mut self.last_rho);
        self.rho.copy_from(&[rho])?;
        let turn = kernel!(self.modules.steps, steps::turn)?;
        launch!(turn<<<self.dot_parts.len(), THREADS>>>(&self.rho, &self.last_rho, &self.residual, &mut self.direction))
    }
}
