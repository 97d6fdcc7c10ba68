//! `doctor`: a line for each prerequisite, with its remedy. It builds nothing, and talks to the driver
//! directly, so that it works where the samples do not.

use diagnosis::{Machine, NoGpu, OLDEST_CUDA, library, toolkit};
use std::{
    env,
    ffi::{CStr, c_char, c_void},
    mem,
    process::ExitCode,
    ptr::null_mut,
};
use toolchain_probe::{ARCH_VARIABLE, Arch, Rustc};

type Handle = *mut c_void;
type Finding<T = String> = Result<T, String>;

/// Writes 42 through its parameter.
const PTX: &CStr = c".version 6.0 .target sm_60 .address_size 64
    .entry answer(.param .u64 out) { .reg .b64 at; ld.param.u64 at, [out]; st.u32 [at], 42; }";

/// Calls a driver function, and gives its name and code if it fails.
macro_rules! call {
    ($name:ident($($argument:expr => $ty:ty),*)) => {{
        // SAFETY: these are the function's parameter types, and each pointer is to a live value.
        let code = library::function(stringify!($name)).map_or(500, |address| unsafe {
            mem::transmute::<Handle, unsafe extern "C" fn($($ty),*) -> i32>(address.as_ptr())($($argument),*)
        });
        if code == 0 { Ok(()) } else { Err((format!("{} failed with error {code}", stringify!($name)), code)) }
    }};
}

#[derive(Default)]
struct Report {
    problems: u32,
}

impl Report {
    fn line(&self, status: &str, what: &str, text: &str) {
        println!("{status:<8}{what:<22}{}", text.replace('\n', &format!("\n{:30}", "")));
    }

    fn check(&mut self, what: &str, finding: Finding) -> bool {
        self.problems += u32::from(finding.is_err());
        match &finding {
            Ok(text) => self.line("ok", what, text),
            Err(text) => self.line("PROBLEM", what, text),
        }
        finding.is_ok()
    }
}

pub fn run() -> ExitCode {
    let mut report = Report::default();
    compiler(&mut report);
    driver(&mut report);
    optional(&report);
    println!("\n{} problem(s). --device=cpu runs any sample without a GPU.", report.problems);
    if report.problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn compiler(report: &mut Report) {
    let rustc = match Rustc::find() {
        Ok(rustc) => rustc,
        Err(problem) => {
            report.check("Rust and libLLVM", Err(problem));
            return;
        }
    };
    report.check("Rust", Ok(rustc.untested().unwrap_or(rustc.version.clone())));
    report.check("libLLVM", Ok(rustc.llvm.display().to_string()));
    let missing =
        "not found\n`cargo xtask build-all` gets it, or run `rustup component add rust-src`.";
    report.check(
        "rust-src",
        rustc.rust_src().map(|path| path.display().to_string()).ok_or(missing.into()),
    );
    let linker = crate::process::find("cc").map(|path| path.display().to_string());
    report.check("C linker", linker.ok_or("no `cc` on the PATH\nInstall gcc or clang.".into()));
}

fn driver(report: &mut Report) {
    let has_library = match diagnosis::require_library() {
        Ok(()) => {
            let (path, version) = (library::path().unwrap_or_default(), library::cuda_version());
            report.check(
                "driver library",
                Ok(format!("{path} (CUDA {})", version.as_deref().unwrap_or("unknown"))),
            )
        }
        Err(NoGpu::Broken(why)) => report.check("driver library", Err(why)),
        Err(NoGpu::NotInstalled(why)) => {
            report.line("none", "driver library", &why);
            false
        }
    };
    if library::version().is_some_and(|version| version < OLDEST_CUDA) {
        report.check("driver version", Err(diagnosis::driver_advice(OLDEST_CUDA)));
    }
    match Machine::this().kernel_module() {
        Some(version) => report.line("ok", "kernel module", &version),
        None => report.line("none", "kernel module", "not loaded, or hidden by a container or WSL"),
    }
    report.line("", "CUDA_VISIBLE_DEVICES", &diagnosis::visible_devices());
    if !has_library {
        return;
    }

    let mut count = 0;
    let started =
        call!(cuInit(0 => u32)).and_then(|()| call!(cuDeviceGetCount(&mut count => *mut i32)));
    let started =
        started.and(if count > 0 { Ok(()) } else { Err(("it found no device".into(), 100)) });
    let found = started
        .map(|()| count.to_string())
        .map_err(|(what, code)| diagnosis::start_failure(&what, code));
    if report.check("devices", found) {
        for device in 0..count {
            let explain = |(what, code)| {
                let advice =
                    diagnosis::advice(code).unwrap_or("See whether `nvidia-smi` works.".into());
                format!("{what}\n{advice}")
            };
            let target = target(device).map_err(explain).flatten();
            // On a card that the kernels do not suit, a launch could only add to the confusion.
            if report.check(&format!("device {device}"), target) {
                let launch = launch(device).map_err(explain).flatten();
                report.check(&format!("launch on device {device}"), launch);
            }
        }
    }
}

/// What only some samples need. They are waived without it, so its absence is no problem.
fn optional(report: &Report) {
    let newest = toolkit::newest_cuda(library::version(), capability(0).ok());
    let describe = |toolkit::Found { path, version: (major, minor), cuda, .. }| {
        format!("{path} ({major}.{minor}, for CUDA {cuda})")
    };
    let libraries = toolkit::LIBRARIES.iter().map(|it| (it.name, it.open(newest).map(describe)));
    for (what, finding) in libraries.chain([("MPI", mpi::describe().map_err(|it| it.to_string()))])
    {
        match finding {
            Ok(text) => report.line("ok", what, &text),
            Err(text) => report.line("none", what, &text),
        }
    }
}

fn capability(device: i32) -> Result<(u32, u32), (String, i32)> {
    const MAJOR: i32 = 75;
    let (mut major, mut minor) = (0, 0);
    call!(cuDeviceGetAttribute(&mut major => *mut u32, MAJOR => i32, device => i32))?;
    call!(cuDeviceGetAttribute(&mut minor => *mut u32, MAJOR + 1 => i32, device => i32))?;
    Ok((major, minor))
}

/// Whether our PTX target suits the device.
fn target(device: i32) -> Result<Finding, (String, i32)> {
    let (mut name, (major, minor)) = ([0u8; 256], capability(device)?);
    call!(cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => i32, device => i32))?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
    let given = env::var(ARCH_VARIABLE).ok().filter(|name| !name.is_empty());
    let ours = match given.map_or(Ok(Arch::DEFAULT), |name| name.parse()) {
        Ok(ours) => ours,
        Err(why) => return Ok(Err(format!("{ARCH_VARIABLE}: {why}"))),
    };
    let fact = format!("{name} is sm_{major}{minor}, and the kernels' target is {ours}");
    let card = 10 * major + minor;
    // Code for an architecture-specific target runs on no later card.
    let is_specific = ours.to_string().ends_with('a');
    let runs = if is_specific { ours.capability() == card } else { ours.capability() <= card };
    Ok(if runs { Ok(fact) } else { Err(format!("{fact}\n{}", diagnosis::target_advice(card))) })
}

/// The process ends soon, so nothing is freed.
fn launch(device: i32) -> Result<Finding, (String, i32)> {
    let [mut context, mut module, mut kernel]: [Handle; 3] = [null_mut(); 3];
    let (mut out, mut answer) = (0u64, 0u32);
    call!(cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => i32))?;
    call!(cuCtxSetCurrent(context => Handle))?;
    call!(cuModuleLoadDataEx(&mut module => *mut Handle, PTX.as_ptr() => *const c_char, 0 => u32, null_mut() => Handle, null_mut() => Handle))?;
    call!(cuModuleGetFunction(&mut kernel => *mut Handle, module => Handle, c"answer".as_ptr() => *const c_char))?;
    call!(cuMemAlloc_v2(&mut out => *mut u64, 4 => usize))?;
    call!(cuMemsetD8_v2(out => u64, 0 => u8, 4 => usize))?;
    let parameters = [&raw const out];
    call!(cuLaunchKernel(
        kernel => Handle, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 0 => u32,
        null_mut() => Handle, parameters.as_ptr() => *const *const u64, null_mut() => Handle
    ))?;
    call!(cuMemcpyDtoH_v2(&mut answer => *mut u32, out => u64, 4 => usize))?;
    Ok(match answer {
        42 => Ok("a kernel ran and gave the right answer".into()),
        _ => Err(format!("a kernel wrote {answer}, not 42\nSee what `sudo dmesg` says of NVRM.")),
    })
}
