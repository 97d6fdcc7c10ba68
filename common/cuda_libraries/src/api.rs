//! Opens a library once, finds its functions, and turns their statuses into errors.

use cust::{context::CurrentContext, memory::DeviceBuffer};
use diagnosis::toolkit::{self, Found, Library};
use gpu_runtime::{Error, Gpu, Result, devices};
use std::{
    ffi::{c_int, c_void},
    fmt, mem,
    path::Path,
    sync::OnceLock,
};

/// The bytes of the workspace that a cuBLAS handle takes on Hopper, and as many again.
const ROOM_TO_START: usize = 64 << 20;

/// One of the libraries. Once it is open, it prints as its name and version.
#[derive(Debug)]
pub struct Api {
    library: &'static Library,
    /// The statuses that mean that it cannot work with this driver or card.
    mismatches: &'static [c_int],
    statuses: &'static [(c_int, &'static str)],
    found: OnceLock<std::result::Result<Found, String>>,
}

/// cuSOLVER and cuSPARSE number these alike.
const SOLVER_STATUSES: &[(c_int, &str)] = &[
    (1, "NOT_INITIALIZED"),
    (2, "ALLOC_FAILED"),
    (3, "INVALID_VALUE"),
    (4, "ARCH_MISMATCH"),
    (6, "EXECUTION_FAILED"),
    (7, "INTERNAL_ERROR"),
];

/// cuBLAS: dense linear algebra.
pub static CUBLAS: Api = Api::new(
    &toolkit::CUBLAS,
    &[1, 8],
    &[
        (1, "NOT_INITIALIZED"),
        (3, "ALLOC_FAILED"),
        (7, "INVALID_VALUE"),
        (8, "ARCH_MISMATCH"),
        (13, "EXECUTION_FAILED"),
        (14, "INTERNAL_ERROR"),
        (15, "NOT_SUPPORTED"),
    ],
);
/// cuFFT: Fourier transforms.
pub static CUFFT: Api = Api::new(
    &toolkit::CUFFT,
    &[7, 17],
    &[
        (2, "ALLOC_FAILED"),
        (4, "INVALID_VALUE"),
        (5, "INTERNAL_ERROR"),
        (6, "EXEC_FAILED"),
        (7, "SETUP_FAILED"),
        (8, "INVALID_SIZE"),
        (17, "MISSING_DEPENDENCY"),
    ],
);
/// cuRAND: random numbers.
pub static CURAND: Api = Api::new(
    &toolkit::CURAND,
    &[100, 203, 204],
    &[
        (100, "VERSION_MISMATCH"),
        (102, "ALLOCATION_FAILED"),
        (201, "LAUNCH_FAILURE"),
        (203, "INITIALIZATION_FAILED"),
        (204, "ARCH_MISMATCH"),
    ],
);
/// cuSOLVER: factorisations.
pub static CUSOLVER: Api = Api::new(&toolkit::CUSOLVER, &[1, 4], SOLVER_STATUSES);
/// cuSPARSE: sparse linear algebra.
pub static CUSPARSE: Api = Api::new(&toolkit::CUSPARSE, &[1, 4], SOLVER_STATUSES);
/// NVRTC: the run-time compiler of CUDA C++. It alone works with the emulator too.
pub static NVRTC: Api = Api::new(
    &toolkit::NVRTC,
    &[7],
    &[
        (1, "OUT_OF_MEMORY"),
        (5, "INVALID_OPTION"),
        (6, "COMPILATION"),
        (7, "BUILTIN_OPERATION_FAILURE"),
    ],
);

impl Api {
    const fn new(
        library: &'static Library,
        mismatches: &'static [c_int],
        statuses: &'static [(c_int, &'static str)],
    ) -> Self {
        Self { library, mismatches, statuses, found: OnceLock::new() }
    }

    /// Finds one that suits this device and its driver. If there is none, it is unsupported, and says how to get one.
    pub fn open(&self, gpu: &Gpu) -> Result {
        let info = gpu.info();
        let newest = match info.is_emulator {
            false => toolkit::newest_cuda(Some(devices::driver_version()?), Some(info.capability)),
            true if std::ptr::eq(self, &NVRTC) => toolkit::newest_cuda(None, None),
            true => {
                let name = self.library.name;
                return Err(Error::waived(format!(
                    "{name} needs a GPU: it does not run on the emulator"
                )));
            }
        };
        self.found
            .get_or_init(|| self.library.open(newest).inspect(|found| self.open_companion(found)));
        self.found().map(drop)
    }

    /// NVRTC asks the loader for a second library by its bare name, which outside the loader's path works only if that
    /// is open already. If it is not there, NVRTC says so.
    fn open_companion(&self, Found { path, version: (major, minor), .. }: &Found) {
        if std::ptr::eq(self, &NVRTC) {
            let file =
                Path::new(path).with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
            // SAFETY: it holds only data, and stays open.
            mem::forget(unsafe { libloading::Library::new(&file) });
        }
    }

    fn found(&self) -> Result<&Found> {
        let unopened = || Error::new(format!("{} has not been opened", self.library.name));
        self.found.get().ok_or_else(unopened)?.as_ref().map_err(Error::waived)
    }

    /// Its file, once it is open.
    pub fn path(&self) -> Result<&Path> {
        self.found().map(|found| Path::new(&found.path))
    }

    /// Says that what was found will not do.
    pub fn mismatch(&self, why: impl fmt::Display) -> Error {
        match self.found() {
            Ok(Found { path, cuda, .. }) => Error::waived(format!(
                "{self} cannot be used: {why}\nIt is {path}. {}",
                self.library.advice(*cuda)
            )),
            Err(error) => error,
        }
    }

    #[doc(hidden)]
    pub fn function(&self, name: &str) -> Result<*mut c_void> {
        let address = self.found()?.function(name);
        address.map(|it| it.as_ptr()).ok_or_else(|| self.mismatch(format!("it has no {name}")))
    }

    #[doc(hidden)]
    pub fn check(&self, name: &str, status: c_int) -> Result {
        if status == 0 {
            return Ok(());
        }
        let meaning =
            self.statuses.iter().find(|it| it.0 == status).map(|it| format!(" ({})", it.1));
        let message = format!("{name} failed with status {status}{}", meaning.unwrap_or_default());
        if !self.mismatches.contains(&status) {
            return Err(Error::new(message));
        }
        // A library also fails to start on a device that is full or has faulted, which must not be waived.
        let health =
            CurrentContext::synchronize().and_then(|()| DeviceBuffer::<u8>::zeroed(ROOM_TO_START));
        Err(match health {
            Ok(_) => self.mismatch(message),
            Err(why) => Error::new(format!("{message}\n{}", Error::from(why))),
        })
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.library.name)?;
        self.found()
            .map_or(Ok(()), |Found { version: (major, minor), .. }| write!(f, " {major}.{minor}"))
    }
}

/// Declares functions of a library, as its header does. Each becomes an `unsafe fn` that returns a `Result` in place
/// of its status, and works once the library has been [opened](Api::open).
///
/// ```
/// use cuda_libraries::{CUBLAS, Raw};
///
/// cuda_libraries::functions! {
///     CUBLAS;
///     fn cublasSnrm2_v2(handle: Raw, n: i32, x: *const f32, step: i32, norm: *mut f32);
/// }
/// ```
#[macro_export]
macro_rules! functions {
    ($api:path; $($visibility:vis fn $name:ident($($argument:ident: $ty:ty),* $(,)?);)*) => {$(
        /// # Safety
        /// The declaration must be the library's, and the call as its manual requires.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        $visibility unsafe fn $name($($argument: $ty),*) -> $crate::Result {
            type Function = unsafe extern "C" fn($($ty),*) -> ::std::ffi::c_int;
            static FUNCTION: ::std::sync::OnceLock<Function> = ::std::sync::OnceLock::new();
            let function = match FUNCTION.get() {
                Some(function) => function,
                None => {
                    let address = $api.function(stringify!($name))?;
                    // SAFETY: as the caller promises.
                    FUNCTION.get_or_init(|| unsafe { ::std::mem::transmute::<*mut ::std::ffi::c_void, Function>(address) })
                }
            };
            // SAFETY: as above.
            $api.check(stringify!($name), unsafe { function($($argument),*) })
        }
    )*};
}
