//! The bodies that the flags ask for, once it is known that they fit.

use super::{Args, MAX_BODIES};
use crate::{
    film, galaxies,
    system::{Precision, State},
    table,
    tipsy::Snapshot,
};
use mpi::World;
use sdk::{Error, Gpu, Sample};

/// One step of these already takes the host many minutes.
const MAX_BODIES_ON_CPU: usize = 1 << 20;

impl Args {
    /// The bodies at the start, which rank 0 gives the others.
    pub fn initial_state<T: Precision>(
        &self,
        gpus: &[Gpu],
        sample: &Sample,
        world: &World,
    ) -> sdk::Result<State<T>> {
        let is_root = world.rank() == 0;
        let own = is_root.then(|| self.read_or_draw(gpus, sample, world)).transpose()?;
        let State { bodies, velocities } =
            own.unwrap_or(State { bodies: Vec::new(), velocities: Vec::new() });
        let state =
            State { bodies: world.broadcast(bodies)?, velocities: world.broadcast(velocities)? };
        if !is_root {
            self.fit::<T>(
                "--numbodies, --input and --tipsy",
                Some(state.bodies.len()),
                gpus,
                sample,
                world,
            )?;
        }
        Ok(state)
    }

    /// It first makes sure that there is memory for them.
    fn read_or_draw<T: Precision>(
        &self,
        gpus: &[Gpu],
        sample: &Sample,
        world: &World,
    ) -> sdk::Result<State<T>> {
        if let Some(path) = &self.input {
            return table::read(path, self.spelling, |n| {
                self.fit::<T>("--input", Some(n), gpus, sample, world).map(drop)
            });
        }
        let Some(path) = &self.tipsy else {
            let n = self.fit::<T>("--numbodies", self.numbodies, gpus, sample, world)?;
            return Ok(galaxies::colliding(n, &mut sample.rng()));
        };
        let snapshot = Snapshot::open(path)?;
        if self.numbodies.is_some_and(|n| n != snapshot.len()) {
            eprintln!("note: --tipsy sets the number of bodies, so --numbodies is passed over");
        }
        self.fit::<T>("--tipsy", Some(snapshot.len()), gpus, sample, world)?;
        snapshot.read()
    }

    fn fit<T>(
        &self,
        flag: &str,
        given: Option<usize>,
        gpus: &[Gpu],
        sample: &Sample,
        world: &World,
    ) -> sdk::Result<usize> {
        let (max, with) =
            if self.cpu { (MAX_BODIES_ON_CPU, " with --cpu") } else { (MAX_BODIES, "") };
        if let Some(n) = given.filter(|&n| n > max) {
            return Err(Error::new(format!(
                "{flag}: too large: {n} bodies, and the limit{with} is {max}"
            )));
        }
        let multiprocessors: usize =
            gpus.iter().map(|gpu| gpu.info().multiprocessors as usize).sum();
        let usual = if self.compare { 4096 } else { 1024 * multiprocessors };
        let n = given.unwrap_or_else(|| match gpus.first() {
            Some(gpu) => sample.default_size_on(gpu, usual, 1024, 301),
            None => sample.default_size(4096, 301),
        });
        world.require_within_limit((n * size_of::<[T; 4]>()) as u128)?;
        // Each device has three arrays of vectors, and for the potentials a fourth and a number.
        let (number, film) =
            (size_of::<T>() as u128, if self.film().is_some() { film::BYTES } else { 0 });
        let (on_device, pinned) = if self.hostmem { (5, 12 * gpus.len() as u128) } else { (17, 0) };
        let bytes = |n| (on_device * number * n, ((20 + pinned) * number + 112) * n + film);
        gpus.iter().try_fold(n, |n, gpu| gpu.fit(flag, given, || n, bytes))
    }
}
