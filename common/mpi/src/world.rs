//! The ranks of a job, and their collective operations.
//!
//! Each operation starts with a roll call, in which every rank says what it has come for. A rank that has failed
//! answers with its error instead, so the others learn of it and do not wait for its data.

mod session;

use crate::{Error, Result, launcher};
use bytemuck::Pod;
use session::Session;
use std::{hash::Hash, ops::Range, thread, time::Duration};

const HEAD_START: Duration = Duration::from_secs(2);

/// The ranks of a job. All must make the same collective calls in the same order.
///
/// Once any rank has failed, those calls fail on all the others. Dropping it waits for them, and ends MPI.
pub struct World {
    /// A program that runs without MPI has none.
    session: Option<Session>,
    rank: usize,
    hosts: Vec<String>,
}

impl World {
    /// Starts MPI, which a process can do once. Without a launcher, there is one rank.
    pub fn join() -> Result<Self> {
        let session = Session::start().inspect_err(|_| {
            // A launcher kills the job when any rank exits with an error, and rank 0 may have the same one to report.
            if launcher::rank().is_some_and(|rank| rank > 0) {
                thread::sleep(HEAD_START);
            }
        })?;
        let names = session.all_gather(format!("{}\n", session.host).as_bytes())?;
        let hosts = String::from_utf8_lossy(&names).lines().map(String::from).collect();
        Ok(Self { rank: session.rank, hosts, session: Some(session) })
    }

    /// A job of one rank, with no MPI.
    pub fn alone() -> Self {
        Self { session: None, rank: 0, hosts: vec![String::new()] }
    }

    /// The library's name and version, if there is one.
    pub fn version(&self) -> Option<&str> {
        self.session.as_ref().map(|session| &*session.version)
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    pub fn size(&self) -> usize {
        self.hosts.len()
    }

    /// The name of each rank's machine.
    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    /// This process's number among those on its machine.
    pub fn local_rank(&self) -> usize {
        self.hosts[..self.rank].iter().filter(|&host| *host == self.hosts[self.rank]).count()
    }

    /// This rank's part of `0..len`. The parts follow each other by rank, and the last ones may be short or empty.
    pub fn share(&self, len: usize) -> Range<usize> {
        self.share_of(self.rank, len)
    }

    fn share_of(&self, rank: usize, len: usize) -> Range<usize> {
        let start = |rank: usize| len.div_ceil(self.size()).saturating_mul(rank).min(len);
        start(rank)..start(rank + 1)
    }

    /// Lets a rank wait this much longer for the others, before it ends the job.
    pub fn extend_time_limit(&mut self, more: Duration) {
        self.session.iter_mut().for_each(|it| it.time_limit = it.time_limit.saturating_add(more));
    }

    /// Gives every rank the `values` of all, in the order of their ranks: `MPI_Allgatherv`.
    pub fn all_gather<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        let Some(session) = &self.session else { return Ok(values.to_vec()) };
        session.all_gather(values)
    }

    /// Gives every rank the `values` of rank 0: `MPI_Bcast`.
    pub fn broadcast<T: Pod>(&self, values: Vec<T>) -> Result<Vec<T>> {
        let Some(session) = &self.session else { return Ok(values) };
        session.broadcast(values)
    }

    /// Gives each rank its [`World::share`] of the `values` of rank 0: `MPI_Scatterv`.
    pub fn scatter<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        let Some(session) = &self.session else { return Ok(values.to_vec()) };
        session.scatter(values, |rank, len| self.share_of(rank, len).len())
    }

    /// Fails unless all ranks have the same `value`, which the error calls their `what`.
    pub fn require_same(&self, what: &str, value: impl Hash) -> Result {
        let all = self.all_gather(&[session::fingerprint(value)])?;
        let other = all.iter().position(|it| *it != all[0]);
        other.map_or(Ok(()), |other| {
            Err(Error::Failed(format!("ranks 0 and {other} have different {what}")))
        })
    }

    /// The last collective call. It gives every rank the same outcome: the first failure, else the first waiver.
    pub fn conclude(&self, outcome: Result) -> Result {
        let Some(session) = &self.session else { return outcome };
        session.conclude(outcome)
    }

    /// Refuses more bytes than one operation can move.
    pub fn require_within_limit(&self, bytes: u128) -> Result {
        self.session.as_ref().map_or(Ok(()), |_| count(bytes).map(drop))
    }
}

/// MPI counts in `int`s.
fn count(bytes: u128) -> Result<i32> {
    bytes.try_into().map_err(|_| {
        Error::Failed(format!("too large: {bytes} bytes, and MPI moves up to {} at once", i32::MAX))
    })
}
