//! Finds the parts of NVIDIA's toolkit: in an installed one, on the loader's path, or in its Python packages.

use crate::{Machine, driver_advice, library::file_of};
use std::{
    env,
    error::Error,
    ffi::{c_int, c_void},
    fs,
    path::{Path, PathBuf},
    ptr::NonNull,
};

/// Names the only folders to look in for a [`Library`].
const VARIABLE: &str = "CUDA_SAMPLES_LIBRARIES";

/// The CUDA releases whose libraries have the functions that we declare, newest first.
const RELEASES: [u32; 2] = [13, 12];

/// One of the toolkit's shared libraries.
#[derive(Debug)]
pub struct Library {
    /// Such as "cuBLAS". In lower case, it starts the names of its functions.
    pub name: &'static str,
    /// Its folder in NVIDIA's Python package.
    package: &'static str,
    /// Its first version in each of the [`RELEASES`]. The major one ends its file's name.
    versions: [(c_int, c_int); 2],
}

/// Dense linear algebra.
pub static CUBLAS: Library = Library::new("cuBLAS", "cublas", [(13, 0), (12, 0)]);
/// Fourier transforms.
pub static CUFFT: Library = Library::new("cuFFT", "cufft", [(12, 0), (11, 0)]);
/// Random numbers.
pub static CURAND: Library = Library::new("cuRAND", "curand", [(10, 4), (10, 3)]);
/// Factorisations.
pub static CUSOLVER: Library = Library::new("cuSOLVER", "cusolver", [(12, 0), (11, 4)]);
/// Sparse linear algebra.
pub static CUSPARSE: Library = Library::new("cuSPARSE", "cusparse", [(12, 6), (12, 0)]);
/// The run-time compiler of CUDA C++.
pub static NVRTC: Library = Library::new("NVRTC", "cuda_nvrtc", [(13, 0), (12, 0)]);

/// All of those.
pub static LIBRARIES: [&Library; 6] = [&CUBLAS, &CUFFT, &CURAND, &CUSOLVER, &CUSPARSE, &NVRTC];

/// A library that is open.
#[derive(Debug)]
pub struct Found {
    library: libloading::Library,
    /// The file that the loader chose.
    pub path: String,
    /// Its own version, major and minor.
    pub version: (c_int, c_int),
    /// The CUDA release that it belongs to.
    pub cuda: u32,
}

impl Found {
    /// The address of one of its functions.
    pub fn function(&self, name: &str) -> Option<NonNull<c_void>> {
        // SAFETY: the symbol is read as an address and nothing more.
        NonNull::new(*unsafe { self.library.get::<*mut c_void>(name) }.ok()?)
    }
}

/// The newest CUDA whose libraries suit a driver of this version, and a card of this capability.
pub fn newest_cuda(driver: Option<(u32, u32)>, capability: Option<(u32, u32)>) -> u32 {
    let for_card = if capability.is_some_and(|it| it < (7, 5)) { 12 } else { RELEASES[0] };
    driver.map_or(for_card, |(major, _)| major.min(for_card))
}

impl Library {
    const fn new(name: &'static str, package: &'static str, versions: [(c_int, c_int); 2]) -> Self {
        Self { name, package, versions }
    }

    /// Opens the newest that is for CUDA `newest` or before. The error says what there is, and how to get one.
    pub fn open(&self, newest: u32) -> Result<Found, String> {
        let Some(wanted) = RELEASES.into_iter().find(|&release| release <= newest) else {
            return Err(format!("{} needs a newer driver\n{}", self.name, driver_advice((12, 0))));
        };
        let mut releases = Vec::from_iter(RELEASES.into_iter().zip(self.versions));
        // Newer ones are tried only to say that they are there.
        releases.sort_by_key(|&(release, _)| release > newest);
        let mut unsuitable = Vec::new();
        for file in releases.into_iter().flat_map(|(release, it)| self.files(release, it.0)) {
            let why = match self.load(&file) {
                Ok(Some(found)) if found.cuda <= newest => return Ok(found),
                Ok(Some(Found { path, cuda, .. })) => format!(
                    "{path} is for CUDA {cuda}, which is too new for this driver or this card."
                ),
                Ok(None) => continue,
                Err(why) => why,
            };
            unsuitable.extend((!unsuitable.contains(&why)).then_some(why));
        }
        let (name, notes) =
            (self.name, String::from_iter(unsuitable.iter().flat_map(|it| [it, "\n"])));
        let problem = if unsuitable.is_empty() { "was not found" } else { "cannot be used" };
        Err(format!("{name} {problem}\n{notes}{}", self.advice(wanted)))
    }

    /// How to get the one of a CUDA release.
    pub fn advice(&self, cuda: u32) -> String {
        let package = self.package.replace('_', "-");
        let install = match cuda {
            12 => format!("nvidia-{package}-cu12"),
            _ => format!("'nvidia-{package}=={}.*'", self.versions[0].0),
        };
        let place = match env::var_os(VARIABLE).filter(|it| !it.is_empty()) {
            Some(given) => format!("It was looked for only in {given:?}, as {VARIABLE} says."),
            None => format!("If it is somewhere unusual, set {VARIABLE} to its folder."),
        };
        format!("A toolkit for CUDA {cuda} has it, and so does `pip install {install}`. {place}")
    }

    /// A bare name is for the loader to look for.
    fn files(&self, release: u32, major: c_int) -> Vec<PathBuf> {
        let name = format!("lib{}.so.{major}", self.name.to_lowercase());
        let within = |folder: PathBuf| Some(folder.join(&name)).filter(|it| it.is_file());
        match env::var_os(VARIABLE).filter(|it| !it.is_empty()) {
            Some(given) => {
                env::split_paths(&given).filter_map(|it| within(Path::new(".").join(it))).collect()
            }
            None => {
                let installed = folders(self.package, release).filter_map(within);
                [PathBuf::from(&name)].into_iter().chain(installed).collect()
            }
        }
    }

    /// It gives `None` if there is no such file.
    fn load(&self, file: &Path) -> Result<Option<Found>, String> {
        let shown = file.display();
        // SAFETY: NVIDIA's libraries are made to be opened at any time.
        let library = match unsafe { libloading::Library::new(file) } {
            Ok(library) => library,
            Err(error) => {
                let why = error.source().map_or_else(|| error.to_string(), ToString::to_string);
                let is_absent =
                    why.starts_with(&format!("{shown}: cannot open shared object file: No"));
                return if is_absent {
                    Ok(None)
                } else {
                    Err(format!("{shown} does not load: {why}"))
                };
            }
        };
        let (version, inside) =
            self.version(&library).ok_or_else(|| format!("{shown} is not {}.", self.name))?;
        let path = file_of(inside).unwrap_or_else(|| shown.to_string());
        let release = RELEASES.into_iter().zip(self.versions).find(|&(_, first)| version >= first);
        let (cuda, _) = release.ok_or_else(|| format!("{path} is older than CUDA 12."))?;
        Ok(Some(Found { library, path, version, cuda }))
    }

    /// Its version, and the address of the function that told it. It needs no GPU.
    fn version(&self, library: &libloading::Library) -> Option<((c_int, c_int), NonNull<c_void>)> {
        type Both = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
        type Property = unsafe extern "C" fn(c_int, *mut c_int) -> c_int;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: those are the signatures. Properties 0 and 1 are the major and the minor version.
        let (status, function) = unsafe {
            if self.name == NVRTC.name {
                let ask = *library.get::<Both>("nvrtcVersion").ok()?;
                (ask(&mut major, &mut minor), ask as *mut c_void)
            } else {
                let name = format!("{}GetProperty", self.name.to_lowercase());
                let ask = *library.get::<Property>(&*name).ok()?;
                (ask(0, &mut major) | ask(1, &mut minor), ask as *mut c_void)
            }
        };
        NonNull::new(function).filter(|_| status == 0).map(|inside| ((major, minor), inside))
    }
}

/// Where a toolkit, conda, pip or a distribution puts the libraries of a CUDA release. Before release 13,
/// each Python package had a folder of its own, named `package`.
pub fn folders(package: &str, cuda: u32) -> impl Iterator<Item = PathBuf> + use<> {
    let system = |folder: &str| Machine::this().path(folder);
    let listed = |variable| {
        let value = env::var_os(variable).unwrap_or_default();
        Vec::from_iter(env::split_paths(&value).filter(|it| it.is_absolute()))
    };
    let named = ["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"].map(env::var_os);
    let roots = named.into_iter().flatten().filter(|it| !it.is_empty()).map(PathBuf::from);
    let roots = roots
        .chain(["usr/local/cuda", &format!("usr/local/cuda-{cuda}"), "opt/cuda"].map(system))
        .chain(env::home_dir().map(|home| home.join(".local")))
        .chain(["usr/local", "usr"].map(system))
        .chain(listed("PATH").into_iter().filter_map(|it| Some(it.parent()?.to_owned())));

    let wheel = match cuda {
        12 => format!("nvidia/{package}/lib"),
        _ => format!("nvidia/cu{cuda}/lib"),
    };
    let on_python_path = Vec::from_iter(listed("PYTHONPATH").iter().map(|site| site.join(&wheel)));
    let below = move |root: PathBuf| {
        let own = ["lib64".into(), "lib".into(), format!("lib/{}-linux-gnu", env::consts::ARCH)];
        let wheels = Vec::from_iter(python_sites(&root).map(|site| site.join(&wheel)));
        own.map(|folder| root.join(folder)).into_iter().chain(wheels)
    };
    roots.flat_map(below).chain(on_python_path)
}

fn python_sites(root: &Path) -> impl Iterator<Item = PathBuf> {
    let folders = fs::read_dir(root.join("lib")).into_iter().flatten().flatten();
    let pythons = folders.filter(|it| it.file_name().to_string_lossy().starts_with("python3"));
    pythons.flat_map(|it| ["site-packages", "dist-packages"].map(|site| it.path().join(site)))
}
