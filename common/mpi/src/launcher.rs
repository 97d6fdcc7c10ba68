//! What a launcher, such as `mpirun` or `srun`, tells its ranks through their environment.

use std::{env, ffi::OsString, path::PathBuf};

/// The two families of MPI. Their functions are alike, and their handles and launchers are not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    OpenMpi,
    /// With those that share its ABI, such as Intel MPI and MVAPICH.
    Mpich,
}

fn number(variable: &str) -> Option<usize> {
    env::var(variable).ok()?.parse().ok()
}

/// Those that can talk to the launcher, the likelier first.
pub fn families() -> &'static [Family] {
    match (number("OMPI_COMM_WORLD_SIZE"), number("PMI_SIZE")) {
        (Some(_), _) => &[Family::OpenMpi],
        // Slurm speaks this protocol too, and Open MPI may be built for it.
        (_, Some(_)) if env::var_os("MPI_LOCALRANKID").is_none() => {
            &[Family::Mpich, Family::OpenMpi]
        }
        (_, Some(_)) => &[Family::Mpich],
        _ => &[Family::OpenMpi, Family::Mpich],
    }
}

/// How many ranks it has started, if there is one.
pub fn ranks() -> Option<usize> {
    ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"].into_iter().find_map(number)
}

/// This process's rank, as far as that is known without MPI.
pub fn rank() -> Option<usize> {
    let of_slurm = || ranks().and(number("SLURM_PROCID"));
    ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"].into_iter().find_map(number).or_else(of_slurm)
}

/// Says, once for the job, that its ranks are not working together.
pub fn note_missing_flag() {
    if let (Some(ranks @ 2..), Some(0)) = (ranks(), rank()) {
        eprintln!("note: without --mpi, each of the {ranks} ranks does all the work by itself");
    }
}

/// The library folders beside the program that started this one, which is the launcher's daemon unless a script
/// stands between, and then those beside each `mpirun` on the `PATH`.
pub fn library_folders() -> impl Iterator<Item = PathBuf> {
    let parent = PathBuf::from(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = Vec::from_iter(env::split_paths(&path).map(|it| it.join("mpirun")));
    let programs = ranks().map(|_| parent).into_iter().chain(on_path);
    let prefixes =
        programs.filter_map(|it| Some(it.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    prefixes.flat_map(|prefix| {
        ["lib".into(), "lib64".into(), format!("lib/{}-linux-gnu", env::consts::ARCH)]
            .map(|it| prefix.join(it))
    })
}

/// The launcher's variables. A child that inherited them would take itself for this rank.
pub fn variables() -> impl Iterator<Item = OsString> {
    const PREFIXES: [&str; 9] =
        ["OMPI_", "ORTE_", "PRTE_", "PMI_", "PMIX_", "HYDRA_", "HYDI_", "MPI_LOCAL", "SLURM_"];
    let is_launched = ranks().or(rank()).is_some();
    env::vars_os().map(|(name, _)| name).filter(move |name| {
        is_launched && PREFIXES.iter().any(|it| name.as_encoded_bytes().starts_with(it.as_bytes()))
    })
}
