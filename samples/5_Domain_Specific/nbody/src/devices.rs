//! The simulation on one or more devices, of this process or of several. Each moves its share of the bodies, and
//! needs every body's position, so after each step they exchange those.

use crate::{
    device::{Settings, Share},
    system::{Precision, STANDSTILL, State, System, widened},
};
use cust::{memory::bytemuck::Pod, prelude::Module};
use mpi::World;
use nbody_kernels::Step;
use sdk::{Gpu, check, peer};
use std::time::Duration;

/// The ranks must agree on how many steps they time, so that cannot depend on a clock.
const TIMED_STEPS_OF_RANKS: u32 = 5;

pub struct OnDevices<'a, T: Precision> {
    /// A device that gets no body has none.
    shares: Vec<Share<'a, T>>,
    world: &'a World,
    first: &'a Gpu,
    /// Where two devices have none, their copies go through the host.
    _access: Vec<Option<peer::Access<'a>>>,
}

impl<'a, T: Precision> OnDevices<'a, T> {
    /// Each of the `gpus` has its own module, and gets an equal part of this rank's bodies.
    pub fn new(
        world: &'a World,
        gpus: &'a [Gpu],
        modules: &'a [Module],
        state: &State<T>,
        settings: Settings,
    ) -> sdk::Result<Self> {
        let own = world.share(state.bodies.len());
        let each = own.len().div_ceil(gpus.len()).max(1);
        let ranges = own.clone().step_by(each).map(|start| start..own.end.min(start + each));
        let shares = (gpus.iter().zip(modules).zip(ranges))
            .map(|((gpu, module), own)| Share::new(gpu, module, state, own, settings));
        let access =
            gpus.iter().flat_map(|gpu| gpus.iter().map(|peer| peer::enable_access(gpu, peer)));
        Ok(Self {
            shares: shares.collect::<sdk::Result<_>>()?,
            world,
            first: &gpus[0],
            _access: access.collect::<sdk::Result<_>>()?,
        })
    }

    fn wait(&self) -> sdk::Result {
        self.shares.iter().try_for_each(|share| share.gpu.synchronize())
    }

    /// Joins the `part`s that the devices of all ranks give.
    fn gather<V: Pod>(
        &self,
        part: impl Fn(&Share<T>) -> sdk::Result<Vec<V>>,
    ) -> sdk::Result<Vec<V>> {
        self.wait()?;
        let mut own = Vec::new();
        for share in &self.shares {
            share.gpu.make_current()?;
            own.append(&mut part(share)?);
        }
        Ok(self.world.all_gather(&own)?)
    }

    /// On a single device this only queues the step. It leaves the first device current.
    fn step(&mut self, step: Step) -> sdk::Result {
        // Every device gets its work before the host waits for any.
        for share in &mut self.shares {
            share.gpu.make_current()?;
            share.advance(step)?;
        }
        if self.world.size() > 1 {
            let bodies = self.gather(|share| share.bodies.read(share.own.clone()))?;
            self.shares.iter_mut().try_for_each(|share| share.bodies.write(&bodies))?;
        } else if self.shares.len() > 1 {
            self.exchange_among_peers()?;
        }
        self.first.make_current()
    }

    fn exchange_among_peers(&self) -> sdk::Result {
        self.wait()?;
        for share in &self.shares {
            share.gpu.make_current()?;
            for other in self.shares.iter().filter(|other| other.own != share.own) {
                // SAFETY: only a device's own part is read, only the rest is written, and no kernel runs meanwhile.
                unsafe { share.bodies.fetch(&other.bodies, other.own.clone(), share.gpu) }?;
            }
        }
        self.wait()
    }
}

impl<T: Precision> Drop for OnDevices<'_, T> {
    /// No device's arrays are freed while another is copying from them.
    fn drop(&mut self) {
        if self.shares.len() > 1 {
            self.shares.iter().for_each(|share| _ = share.gpu.synchronize());
        }
    }
}

impl<T: Precision> System for OnDevices<'_, T> {
    fn advance(&mut self, step: Step) -> sdk::Result {
        self.step(step)?;
        self.wait()
    }

    fn time_step(&mut self, repeats: Option<u32>) -> sdk::Result<Duration> {
        let has_ranks = self.world.size() > 1;
        let timer =
            self.first.timer().repeating(repeats.or(has_ranks.then_some(TIMED_STEPS_OF_RANKS)));
        timer.on_host_clock(has_ranks || self.shares.len() > 1).median(|| self.step(STANDSTILL))
    }

    fn state(&self) -> sdk::Result<State<f64>> {
        let bodies = self.gather(|share| share.bodies.read(share.own.clone()))?;
        for share in self.shares.iter().filter(|share| share.own.len() < bodies.len()) {
            share.gpu.make_current()?;
            let what = format!("device {}'s copy of the bodies", share.gpu.info().index);
            check::same_bits(&what, &share.bodies.read(0..bodies.len())?, &bodies)?;
        }
        let velocities = self.gather(|share| share.velocities.read(share.own.clone()))?;
        Ok(State { bodies: widened(&bodies), velocities: widened(&velocities) })
    }

    fn potentials(&self) -> sdk::Result<Vec<f64>> {
        Ok(self.gather(|share| share.potentials())?.into_iter().map(Into::into).collect())
    }
}
