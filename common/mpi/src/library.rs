//! Finds and opens an MPI library, and calls the few functions that are needed.

use crate::{
    Error, Result,
    launcher::{self, Family},
};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use std::{
    env,
    error::Error as _,
    ffi::{CStr, c_char, c_int, c_void},
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

/// Names a file to open in place of the one that would be found.
pub const VARIABLE: &str = "CUDA_SAMPLES_LIBMPI";

/// A pointer in Open MPI, and an `int` in MPICH. On 64-bit, little-endian Linux either takes one register or
/// stack slot, of which MPICH reads the low half.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle(usize);

const _: () = assert!(cfg!(target_endian = "little") && size_of::<usize>() == 8);

/// An open library. It is never closed, since it leaves threads and exit handlers behind.
pub struct Mpi {
    library: ManuallyDrop<Library>,
    pub path: PathBuf,
    /// `MPI_COMM_WORLD`.
    pub world: Handle,
    /// `MPI_BYTE`.
    pub byte: Handle,
}

macro_rules! functions {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Mpi {$(
            /// # Safety
            /// As the MPI standard says of this function.
            pub unsafe fn $name(&self, $($argument: $ty),*) -> Result {
                let name = stringify!($name);
                // SAFETY: this is its signature, and the caller vouches for the arguments.
                let status = unsafe {
                    let function = self.library.get::<unsafe extern "C" fn($($ty),*) -> c_int>(name);
                    function.map(|function| function($($argument),*))
                };
                match status {
                    Ok(0) => Ok(()),
                    Ok(status) => Err(Error::Failed(format!("{name} failed with error {status}"))),
                    Err(_) => Err(Error::Waived(format!("{} has no {name}", self.path.display()))),
                }
            }
        )*}
    };
}

functions! {
    MPI_Get_library_version(text: *mut c_char, len: *mut c_int);
    MPI_Init_thread(argc: *mut c_int, argv: *mut c_void, required: c_int, provided: *mut c_int);
    MPI_Comm_rank(comm: Handle, rank: *mut c_int);
    MPI_Comm_size(comm: Handle, size: *mut c_int);
    MPI_Get_processor_name(name: *mut c_char, len: *mut c_int);
    MPI_Allgather(own: *const u8, count: c_int, kind: Handle, all: *mut u8, each: c_int, all_kind: Handle, comm: Handle);
    MPI_Allgatherv(
        own: *const u8, count: c_int, kind: Handle, all: *mut u8, counts: *const c_int, offsets: *const c_int,
        all_kind: Handle, comm: Handle
    );
    MPI_Scatterv(
        all: *const u8, counts: *const c_int, offsets: *const c_int, all_kind: Handle, own: *mut u8, count: c_int,
        kind: Handle, root: c_int, comm: Handle
    );
    MPI_Bcast(bytes: *mut u8, count: c_int, kind: Handle, root: c_int, comm: Handle);
    MPI_Barrier(comm: Handle);
    MPI_Finalize();
    MPI_Abort(comm: Handle, code: c_int);
}

impl Family {
    fn files(self) -> impl Iterator<Item = PathBuf> {
        let names: &[&str] = match self {
            Self::OpenMpi => &["libmpi.so.40"],
            Self::Mpich => &["libmpi.so.12", "libmpich.so.12"],
        };
        let beside = launcher::library_folders()
            .flat_map(move |it| names.iter().map(move |name| it.join(name)));
        // A bare name is for the loader to look for.
        beside.filter(|file| file.is_file()).chain(names.iter().map(PathBuf::from))
    }

    fn advice(self) -> &'static str {
        match self {
            Self::OpenMpi => "Open MPI (`apt install openmpi-bin`, `dnf install openmpi`)",
            Self::Mpich => "MPICH (`apt install mpich`, `dnf install mpich`)",
        }
    }
}

impl Mpi {
    /// The launcher's own library, or without a launcher any.
    pub fn open() -> Result<Self> {
        let families = launcher::families();
        let files = match env::var_os(VARIABLE).filter(|it| !it.is_empty()) {
            Some(given) => vec![given.into()],
            None => Vec::from_iter(families.iter().flat_map(|family| family.files())),
        };
        let mut problem = None;
        for file in files {
            match Self::load(&file) {
                Ok(mpi) => return Ok(mpi),
                Err(why)
                    if file.is_relative()
                        && why.starts_with(&format!("{}: cannot open", file.display())) => {}
                Err(why) => drop(problem.get_or_insert(why)),
            }
        }
        let problem = problem.map(|why| format!(": {why}")).unwrap_or_default();
        let packages = Vec::from_iter(families.iter().map(|it| it.advice())).join(" or ");
        Err(Error::Waived(format!(
            "no MPI library was found{problem}\nInstall {packages}, or load the cluster's MPI module. \
             If the library is somewhere unusual, set {VARIABLE} to the file."
        )))
    }

    fn load(file: &Path) -> std::result::Result<Self, String> {
        // SAFETY: MPI is made to be opened at any time. Open MPI's plugins need its symbols to be global.
        let library = unsafe { Library::open(Some(file), RTLD_NOW | RTLD_GLOBAL) };
        let library = library
            .map_err(|it| it.source().map_or_else(|| it.to_string(), ToString::to_string))?;
        let address = |name: &str| {
            // SAFETY: the symbol is read as an address and nothing more.
            unsafe { library.get::<*mut c_void>(name) }.ok().map(|it| Handle(it.addr()))
        };
        address("MPI_Init_thread").ok_or_else(|| format!("{} is not MPI", file.display()))?;
        let of_mpich = (Handle(0x4400_0000), Handle(0x4c00_010d));
        let (world, byte) =
            address("ompi_mpi_comm_world").zip(address("ompi_mpi_byte")).unwrap_or(of_mpich);
        Ok(Self { library: ManuallyDrop::new(library), path: file.into(), world, byte })
    }

    /// Such as "Open MPI v4.1.4". It works before MPI is started.
    pub fn version(&self) -> Result<String> {
        // MPICH's limit, which is the larger.
        let mut text = [0u8; 8192];
        // SAFETY: there is room for any version.
        unsafe { self.MPI_Get_library_version(text.as_mut_ptr().cast(), &mut 0) }?;
        let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
        let words = text.split([',', '\n']).next().unwrap_or_default().split_whitespace();
        Ok(Vec::from_iter(words.filter(|&word| word != "Version:")).join(" "))
    }
}

/// The library that a program would get, and its version.
pub fn describe() -> Result<String> {
    let mpi = Mpi::open()?;
    Ok(format!("{} ({})", mpi.path.display(), mpi.version()?))
}
