//! `--shapes`: times the `primitives` library beside cuBLAS and CUB, on shapes that a seed draws.
//!
//! Starting a CUDA process takes about a second, so each side's takes case after case.
//! The protocol is in `common/bench/shapes/src/main.rs`.

mod draw;
pub mod spread;

pub use draw::{WORKS, Work};

use crate::{measure::median, server::Server};
use anyhow::{Context, Result, ensure};
use draw::Drawn;
use spread::{Shape, Side, Spread};
use std::path::Path;

/// About how long each side's turn takes, unless one run takes longer.
const ROUND_SECONDS: f64 = 0.01;
const MAX_REPEATS: u64 = 1000;

pub struct Shapes<'a> {
    /// The folder of our side's program.
    pub tools: &'a Path,
    pub peers: Option<&'a Path>,
    pub is_emulated: bool,
    pub count: usize,
    pub seed: u64,
    pub rounds: usize,
    pub every_kernel: bool,
}

impl Shapes<'_> {
    /// A work that fails gets no figure, and the others go on. `keep` gets each as soon as it is done.
    pub fn measure(
        &self,
        works: &[&Work],
        mut keep: impl FnMut(Spread) -> Result<()>,
    ) -> Result<()> {
        let (mut ours, mut peer) = (None, None);
        for work in works {
            match self.measure_work(work, &mut ours, &mut peer) {
                Ok(spread) => keep(spread)?,
                Err(error) => {
                    eprintln!("error: {error:#}");
                    ours.take().into_iter().chain(peer.take()).for_each(Server::stop);
                }
            }
        }
        ours.into_iter().chain(peer).for_each(Server::stop);
        Ok(())
    }

    /// Starts the processes that are not running yet.
    fn measure_work(
        &self,
        work: &Work,
        ours: &mut Option<Server>,
        peer: &mut Option<Server>,
    ) -> Result<Spread> {
        let (library, program) = work.peer;
        if ours.is_none() {
            let line = if self.is_emulated { "shapes --device=cpu" } else { "shapes --device=0" };
            *ours = Some(Server::start(self.tools, line)?);
        }
        if let Some(other) = peer.take_if(|peer| peer.line != program) {
            other.stop();
        }
        if peer.is_none() {
            *peer = self.peers.map(|folder| Server::start(folder, program)).transpose()?;
        }
        let mut servers = Vec::from_iter(ours.iter_mut().chain(peer));

        let mut shapes = Vec::new();
        for drawn in work.draw(self.count, self.seed, self.is_emulated) {
            let shape =
                self.measure_shape(&mut servers, &drawn, self.every_kernel && work.is_gemm());
            let shape = shape.with_context(|| format!("`{}` failed", drawn.case))?;
            println!("{shape}");
            shapes.push(shape);
        }
        let (mean_target, worst_target) = work.targets;
        let (work, peer) = (work.name.into(), library.into());
        Ok(Spread { work, peer, seed: self.seed, mean_target, worst_target, shapes })
    }

    fn measure_shape(
        &self,
        servers: &mut [&mut Server],
        drawn: &Drawn,
        every_kernel: bool,
    ) -> Result<Shape> {
        let mut turns = Vec::new();
        for server in servers.iter_mut() {
            let memory_bytes = server.ask(&drawn.case)?.parse()?;
            // The first run after a pause is slow, so a second sets the repeats.
            server.time(1)?;
            let repeats = (ROUND_SECONDS / server.time(1)?.as_secs_f64()) as u64;
            let repeats = if self.is_emulated { 1 } else { repeats.clamp(1, MAX_REPEATS) };
            turns.push((memory_bytes, repeats, Vec::new()));
        }
        // A GPU's clock moves with its power and temperature. Taking turns gives both sides the same.
        for _ in 0..self.rounds {
            for (server, (_, repeats, seconds)) in servers.iter_mut().zip(&mut turns) {
                seconds.push(server.time(*repeats)?.as_secs_f64() / *repeats as f64);
            }
        }
        let kernels = if every_kernel {
            serde_json::from_str(&servers[0].ask("kernels")?)?
        } else {
            Vec::new()
        };
        for server in servers {
            ensure!(server.ask("check")? == "checked", "`{}` did not check it", server.line);
        }
        let side = |(memory_bytes, _, seconds)| Side { seconds: median(seconds), memory_bytes };
        let sides = Vec::from_iter(turns.into_iter().map(side));
        let (class, case) = (drawn.class.clone(), drawn.case.clone());
        Ok(Shape { class, case, ours: sides[0], peer: sides.get(1).copied(), kernels })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{fs, os::unix::fs::PermissionsExt};

    #[test]
    fn each_work_meets_its_own_peer_whose_check_counts_too() {
        let folder = tempfile::tempdir().unwrap();
        for (program, milliseconds) in [("shapes", 2), ("cublas_shapes", 1), ("cub_shapes", 8)] {
            let script = format!(
                "#!/bin/sh
                echo 'bench: 0'
                while read line; do case $line in
                    [0-9]*) echo \"bench: $((line * {milliseconds}))e-3\";;
                    check) [ {program}-$work = cub_shapes-scan ] && exit 1; echo 'bench: checked';;
                    *) work=${{line%% *}}; echo 'bench: 100';;
                esac; done"
            );
            let file = folder.path().join(program);
            fs::write(&file, script).unwrap();
            fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let shapes = Shapes {
            tools: folder.path(),
            peers: Some(folder.path()),
            is_emulated: false,
            count: 2,
            seed: 1,
            rounds: 2,
            every_kernel: false,
        };
        let mut spreads = Vec::new();
        let keep = |spread| {
            spreads.push(spread);
            Ok(())
        };
        shapes.measure(&Vec::from_iter(&WORKS[2..]), keep).unwrap();
        let mean = |it: &Spread| format!("{} {:.2}", it.work, it.summary().unwrap().mean);
        assert_eq!(
            Vec::from_iter(spreads.iter().map(mean)),
            ["f64 GEMM 0.50", "sort 4.00", "reduce 4.00", "select 4.00"]
        );
    }
}
