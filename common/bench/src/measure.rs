//! Measures one row: a criterion benchmark of the sample, with its peer run after each batch.
//!
//! A GPU's clock moves with its power and temperature. Taking turns gives both sides the same.

use crate::{
    report::{Figure, Measured, Peer},
    rows::{PEAK, Row},
    server::Server,
};
use anyhow::Result;
use criterion::{Criterion, SamplingMode};
use std::{path::Path, time::Duration};

/// Criterion takes no fewer.
const LEAST_ROUNDS: usize = 10;
/// About how long each round of both sides takes.
const ROUND: Duration = Duration::from_millis(150);

pub struct Bench<'a> {
    pub samples: &'a Path,
    pub peers: Option<&'a Path>,
    /// Where criterion keeps each run, to compare the next with it.
    pub history: &'a Path,
    pub device: &'a str,
    /// The device's, if it is known.
    pub peak_flops: Option<f64>,
    pub rounds: usize,
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

impl Bench<'_> {
    pub fn measure(&self, row: &Row) -> Result<Measured> {
        let mut servers = vec![Server::start(
            self.samples,
            &format!("{} --device={}", row.command, self.device),
        )?];
        let program = row.peer.1.split(' ').next().unwrap_or_default();
        let peers = self.peers.filter(|folder| folder.join(program).is_file());
        servers.extend(peers.map(|folder| Server::start(folder, &row.peer.1)).transpose()?);

        let rounds = self.rounds.max(LEAST_ROUNDS);
        let (mut seconds, mut failure) = (vec![Vec::new(); servers.len()], None);
        let mut round = |repeats: u64| -> Result<Duration> {
            let times = servers
                .iter_mut()
                .map(|server| server.time(repeats))
                .collect::<Result<Vec<_>>>()?;
            seconds
                .iter_mut()
                .zip(&times)
                .for_each(|(all, time)| all.push(time.as_secs_f64() / repeats as f64));
            Ok(times[0])
        };
        let mut criterion = Criterion::default().output_directory(self.history).nresamples(5000);
        let mut group = criterion.benchmark_group(self.device);
        group.sampling_mode(SamplingMode::Flat).sample_size(rounds);
        group.warm_up_time(2 * ROUND).measurement_time(ROUND * rounds as u32);
        group.bench_function(&row.command, |bencher| {
            // Criterion has no way to stop, so after a failure the rest of its rounds only pass time.
            bencher.iter_custom(|repeats| match failure.is_none().then(|| round(repeats)) {
                Some(Ok(time)) => time,
                failed => {
                    failure = failure.take().or(failed.and_then(Result::err));
                    std::thread::sleep(ROUND);
                    ROUND
                }
            });
        });
        failure.map_or(Ok(()), Err)?;

        let mut figures = Vec::new();
        for (server, mut seconds) in servers.into_iter().zip(seconds) {
            let median = median(seconds.split_off(seconds.len() - rounds)); // the others warmed up
            figures.push(Figure { rate: row.work / median, memory_bytes: server.memory_bytes });
            server.finish()?;
        }
        let peak = self.peak_flops.filter(|_| row.peer.0 == PEAK);
        figures.extend(peak.map(|flops| Figure { rate: flops / 1e9, memory_bytes: 0 }));
        let (ours, (name, command)) = (figures[0], row.peer.clone());
        let peer = |&figure: &Figure| Peer {
            name: name.into(),
            command,
            figure,
            ratio: ours.rate / figure.rate,
        };
        Ok(Measured {
            name: row.name.clone(),
            command: row.command.clone(),
            unit: row.unit.into(),
            figure: ours,
            peer: figures.get(1).map(peer),
            target: row.target,
        })
    }
}
