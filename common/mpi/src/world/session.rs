//! MPI from its start to its end, and the roll call before each operation.

use super::count;
use crate::{
    Error, Result, launcher,
    library::{self, Mpi},
    watchdog::Watchdog,
};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::{
    cell::OnceCell,
    env,
    ffi::{CStr, c_int},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    marker::PhantomData,
    ptr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

const TIME_LIMIT_VARIABLE: &str = "CUDA_SAMPLES_MPI_TIME_LIMIT";
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// Not every launcher ends the job when a rank exits before it has joined.
const START_LIMIT: Duration = Duration::from_secs(60);
/// How long a rank that has failed waits to tell the others. They may be hours from their next call.
const GRACE: Duration = Duration::from_secs(10);
/// `MPI_THREAD_FUNNELED`: there are other threads, and they make no MPI call.
const FUNNELED: c_int = 1;

/// What a rank has come to the roll call for.
#[derive(Clone, Copy)]
enum Purpose {
    AllGather,
    Broadcast,
    Scatter,
    Passed,
    Waived,
    Failed,
}

pub struct Session {
    mpi: Mpi,
    watchdog: Watchdog,
    pub time_limit: Duration,
    pub version: String,
    pub host: String,
    pub rank: usize,
    size: usize,
    /// The job's outcome, once all ranks know it.
    ending: OnceCell<Result>,
    one_thread: PhantomData<*const ()>,
}

fn time_limit() -> Result<Option<Duration>> {
    let Some(text) = env::var_os(TIME_LIMIT_VARIABLE).filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let seconds =
        text.to_str().and_then(|it| it.trim().parse().ok()).filter(|&seconds| seconds > 0);
    seconds.map(|seconds| Some(Duration::from_secs(seconds))).ok_or_else(|| {
        Error::Failed(format!(
            "{TIME_LIMIT_VARIABLE} is {text:?}: expected a whole number of seconds above 0"
        ))
    })
}

/// The same in every process.
pub fn fingerprint(value: impl Hash) -> usize {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value) as usize
}

/// Each part's bytes, and where it starts.
fn layout<T>(lens: &[usize]) -> Result<[Vec<c_int>; 2]> {
    count(lens.iter().map(|&len| len as u128 * size_of::<T>() as u128).sum())?;
    let counts = Vec::from_iter(lens.iter().map(|len| (len * size_of::<T>()) as c_int));
    let offsets =
        counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
    Ok([counts, offsets])
}

impl Session {
    pub fn start() -> Result<Self> {
        static HAS_STARTED: AtomicBool = AtomicBool::new(false);
        let (mpi, given) = (Mpi::open()?, time_limit());
        let [start_limit, time_limit] =
            [START_LIMIT, TIME_LIMIT].map(|usual| given.clone().ok().flatten().unwrap_or(usual));
        let version = mpi.version()?;
        let watchdog = Watchdog::start()
            .map_err(|why| Error::Failed(format!("cannot start a thread: {why}")))?;
        if HAS_STARTED.swap(true, Relaxed) {
            return Err(Error::Failed("a process can start MPI only once".into()));
        }
        let (mut rank, mut size, mut name) = (0, 0, [0u8; 1024]);
        if launcher::ranks().or(launcher::rank()).is_none() {
            // Or Open MPI 4 starts a daemon for this one process, and fails on a machine without ssh.
            // SAFETY: starting MPI changes the environment too, so no other thread may be using that.
            unsafe { libc::setenv(c"OMPI_MCA_ess_singleton_isolated".as_ptr(), c"1".as_ptr(), 0) };
        }
        let late = format!(
            "not every rank has started MPI within {} s. If they are only slow, raise {TIME_LIMIT_VARIABLE}.",
            start_limit.as_secs()
        );
        // SAFETY: it is started once, the rest are out-parameters, and no family allows so long a name.
        watchdog.watch(start_limit, late, || unsafe {
            mpi.MPI_Init_thread(ptr::null_mut(), ptr::null_mut(), FUNNELED, &mut 0)?;
            mpi.MPI_Comm_rank(mpi.world, &mut rank)?;
            mpi.MPI_Comm_size(mpi.world, &mut size)?;
            mpi.MPI_Get_processor_name(name.as_mut_ptr().cast(), &mut 0)
        })?;
        let host = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        let (rank, size, ending) = (rank as usize, size as usize, OnceCell::new());
        let session = Self {
            mpi,
            watchdog,
            time_limit,
            version,
            host,
            rank,
            size,
            ending,
            one_thread: PhantomData,
        };
        // Under another family's launcher, every process would take itself for the whole job.
        match launcher::ranks() {
            Some(launched) if size == 1 && launched > 1 => session.end(Error::Failed(format!(
                "the launcher started {launched} ranks, but {} sees only one\n\
                 Use that MPI's own mpirun, give srun its --mpi, or set {} to the launcher's library.",
                session.version,
                library::VARIABLE
            ))),
            _ => match given {
                Ok(_) => Ok(session),
                Err(error) => session.conclude(Err(error.clone())).and(Err(error)),
            },
        }
    }

    fn end<T>(&self, error: Error) -> Result<T> {
        self.ending.get_or_init(|| Err(error.clone()));
        Err(error)
    }

    fn wait_for<T>(&self, call: impl FnOnce() -> T) -> T {
        let (rank, host, seconds) = (self.rank, &self.host, self.time_limit.as_secs());
        let message = format!(
            "rank {rank} on {host} has waited {seconds} s for the others. If they are only slow, raise {TIME_LIMIT_VARIABLE}."
        );
        self.watchdog.watch(self.time_limit, message, call)
    }

    /// Returns each rank's `len`, unless they have not all come for one purpose, with elements of one size.
    /// A rank that has not passed brings
    /// its error's text as `complaint`.
    fn roll_call<T>(
        &self,
        purpose: Purpose,
        len: usize,
        complaint: Option<String>,
    ) -> Result<Vec<usize>> {
        if let Some(ending) = self.ending.get() {
            return ending.clone().and(Err(Error::Failed("the job has been concluded".into())));
        }
        let (mpi, mut all) = (&self.mpi, vec![[0usize; 3]; self.size]);
        let (own, bytes) =
            ([purpose as usize, size_of::<T>(), len], size_of::<[usize; 3]>() as c_int);
        // SAFETY: every rank sends that many bytes, and has room for those of all.
        let call = || unsafe {
            mpi.MPI_Allgather(
                own.as_ptr().cast(),
                bytes,
                mpi.byte,
                all.as_mut_ptr().cast(),
                bytes,
                mpi.byte,
                mpi.world,
            )
        };
        match &complaint {
            Some(text) => self.watchdog.watch(
                GRACE,
                format!("rank {} on {}: {text}", self.rank, self.host),
                call,
            ),
            None => self.wait_for(call),
        }?;
        let first = |purpose: Purpose| all.iter().position(|it| it[0] == purpose as usize);
        if let Some(culprit) = first(Purpose::Failed).or(first(Purpose::Waived)) {
            let is_common = all.iter().all(|it| *it == all[culprit]);
            let text = complaint.unwrap_or_default();
            let text = if is_common {
                text
            } else {
                format!("rank {} on {}: {text}", self.rank, self.host)
            };
            let [len] = self.send_from(culprit, vec![text.len()], 1)?[..] else { unreachable!() };
            let text =
                String::from_utf8_lossy(&self.send_from(culprit, text.into_bytes(), len)?).into();
            return self.end(if first(Purpose::Failed).is_some() {
                Error::Failed(text)
            } else {
                Error::Waived(text)
            });
        }
        if let Some(other) = all.iter().position(|it| it[..2] != all[0][..2]) {
            return self.end(Error::Failed(format!(
                "ranks 0 and {other} are at different steps: all must run one program with the same flags"
            )));
        }
        Ok(all.iter().map(|it| it[2]).collect())
    }

    /// Gives all ranks the `len` values of `root`.
    fn send_from<T: Pod>(&self, root: usize, mut values: Vec<T>, len: usize) -> Result<Vec<T>> {
        let (mpi, bytes) = (&self.mpi, count(len as u128 * size_of::<T>() as u128)?);
        values.resize(len, T::zeroed());
        let start = cast_slice_mut::<T, u8>(&mut values).as_mut_ptr();
        // SAFETY: there are that many bytes, and any bytes are a `T`.
        self.wait_for(|| unsafe {
            mpi.MPI_Bcast(start, bytes, mpi.byte, root as c_int, mpi.world)
        })?;
        Ok(values)
    }

    pub fn broadcast<T: Pod>(&self, values: Vec<T>) -> Result<Vec<T>> {
        let len = self.roll_call::<T>(Purpose::Broadcast, values.len(), None)?[0];
        self.send_from(0, values, len)
    }

    pub fn all_gather<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        let lens = self.roll_call::<T>(Purpose::AllGather, values.len(), None)?;
        let (mpi, [counts, offsets]) = (&self.mpi, layout::<T>(&lens)?);
        let mut all = vec![T::zeroed(); lens.iter().sum()];
        let (from, to) =
            (cast_slice::<T, u8>(values).as_ptr(), cast_slice_mut::<T, u8>(&mut all).as_mut_ptr());
        // SAFETY: `all` has room for every rank's part, and any bytes are a `T`.
        self.wait_for(|| unsafe {
            mpi.MPI_Allgatherv(
                from,
                counts[self.rank],
                mpi.byte,
                to,
                counts.as_ptr(),
                offsets.as_ptr(),
                mpi.byte,
                mpi.world,
            )
        })?;
        Ok(all)
    }

    /// `share` gives how many a rank gets of some number of values. The shares add up to that.
    pub fn scatter<T: Pod>(
        &self,
        values: &[T],
        share: impl Fn(usize, usize) -> usize,
    ) -> Result<Vec<T>> {
        let len = self.roll_call::<T>(Purpose::Scatter, values.len(), None)?[0];
        let lens = Vec::from_iter((0..self.size).map(|rank| share(rank, len)));
        let (mpi, [counts, offsets]) = (&self.mpi, layout::<T>(&lens)?);
        let mut own = vec![T::zeroed(); lens[self.rank]];
        let (from, to) =
            (cast_slice::<T, u8>(values).as_ptr(), cast_slice_mut::<T, u8>(&mut own).as_mut_ptr());
        // SAFETY: rank 0 has all the parts, `own` has room for this one, and any bytes are a `T`.
        self.wait_for(|| unsafe {
            mpi.MPI_Scatterv(
                from,
                counts.as_ptr(),
                offsets.as_ptr(),
                mpi.byte,
                to,
                counts[self.rank],
                mpi.byte,
                0,
                mpi.world,
            )
        })?;
        Ok(own)
    }

    pub fn conclude(&self, outcome: Result) -> Result {
        if self.ending.get().is_none() {
            let (purpose, complaint) = match outcome {
                Ok(()) => (Purpose::Passed, None),
                Err(Error::Waived(text)) => (Purpose::Waived, Some(text)),
                Err(Error::Failed(text)) => (Purpose::Failed, Some(text)),
            };
            // In place of a length, so that ranks can tell whether they all have the same complaint.
            let hash = fingerprint(&complaint);
            let agreed = self.roll_call::<()>(purpose, hash, complaint).map(drop);
            self.ending.get_or_init(|| agreed);
        }
        self.ending.get().cloned().unwrap_or(Ok(()))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let mpi = &self.mpi;
        if thread::panicking() {
            // SAFETY: MPI has been started.
            let _ = unsafe { mpi.MPI_Abort(mpi.world, 1) };
        }
        let _ = self.conclude(Err(Error::Failed("it ended early".into())));
        // A launcher kills the job when any rank exits with an error, so none may exit until rank 0 has reported.
        // SAFETY: MPI has been started, and is not used again.
        let _ = self
            .wait_for(|| unsafe { mpi.MPI_Barrier(mpi.world).and_then(|()| mpi.MPI_Finalize()) });
    }
}
