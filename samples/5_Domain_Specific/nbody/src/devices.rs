//! The simulation on one or more devices. After each step they exchange positions through the host.

use crate::{
    device::{Settings, Share},
    system::{Precision, STANDSTILL, State, System, widened},
};
use cust::prelude::Module;
use nbody_kernels::Step;
use sdk::Gpu;
use std::time::Duration;

pub struct OnDevices<'a, T: Precision>(Vec<Share<'a, T>>);

impl<'a, T: Precision> OnDevices<'a, T> {
    /// Each of the `gpus` has its own module, and gets an equal share of the bodies.
    pub fn new(
        gpus: &'a [Gpu],
        modules: &'a [Module],
        state: &State<T>,
        settings: Settings,
    ) -> sdk::Result<Self> {
        let n = state.bodies.len();
        let each = n.div_ceil(gpus.len());
        let ranges = (0..n).step_by(each).map(|start| start..n.min(start + each));
        let shares = (gpus.iter().zip(modules).zip(ranges))
            .map(|((gpu, module), own)| Share::new(gpu, module, state, own, settings));
        Ok(Self(shares.collect::<sdk::Result<_>>()?))
    }

    /// Waits for each device, and joins the `part`s that they give.
    fn gather<V>(&self, part: impl Fn(&Share<T>) -> sdk::Result<Vec<V>>) -> sdk::Result<Vec<V>> {
        let mut whole = Vec::new();
        for share in &self.0 {
            share.gpu.make_current()?;
            share.gpu.stream().synchronize()?;
            whole.append(&mut part(share)?);
        }
        Ok(whole)
    }

    /// On a single device this only queues the step. It leaves the first device current.
    fn step(&mut self, step: Step) -> sdk::Result {
        // Every device gets its work before the host waits for any.
        for share in &mut self.0 {
            share.gpu.make_current()?;
            share.advance(step)?;
        }
        if self.0.len() > 1 {
            let bodies = self.gather(|share| share.bodies.read(share.own.clone()))?;
            for share in self.0.iter_mut().rev() {
                share.gpu.make_current()?;
                share.bodies.write(&bodies)?;
            }
        }
        Ok(())
    }
}

impl<T: Precision> System for OnDevices<'_, T> {
    fn advance(&mut self, step: Step) -> sdk::Result {
        self.step(step)?;
        Ok(self.0[0].gpu.stream().synchronize()?)
    }

    fn time_step(&mut self, repeats: Option<u32>) -> sdk::Result<Duration> {
        let gpu = self.0[0].gpu;
        gpu.make_current()?;
        gpu.timer()
            .repeating(repeats)
            .on_host_clock(self.0.len() > 1)
            .median(|| self.step(STANDSTILL))
    }

    fn state(&self) -> sdk::Result<State<f64>> {
        let bodies = widened(&self.gather(|share| share.bodies.read(share.own.clone()))?);
        let velocities = widened(&self.gather(|share| share.velocities.read(share.own.clone()))?);
        Ok(State { bodies, velocities })
    }

    fn potentials(&self) -> sdk::Result<Vec<f64>> {
        Ok(self.gather(|share| share.potentials())?.into_iter().map(Into::into).collect())
    }
}
