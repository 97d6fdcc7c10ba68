//! For each way in which a driver fails, the cause and the next step.

use crate::{
    Machine,
    library::{self, Unopened},
    memory::{self, Limit},
};
use std::env;

/// The oldest driver with every function that `cust` binds, of which the samples need the latest,
/// `cuGraphInstantiateWithFlags`. Only Hopper's own kernels need more, and they have a fallback.
pub const OLDEST_CUDA: (u32, u32) = (11, 4);

/// The targets that we advise, newest first. A card runs the code of any target up to its own.
const TARGETS: [u32; 4] = [75, 70, 61, 60];

/// Why there is no GPU to run on. Each text ends with the next step.
#[derive(Debug)]
pub enum NoGpu {
    /// The machine has neither NVIDIA hardware nor its driver.
    NotInstalled(String),
    /// It has one or the other, so something is wrong and must not be passed over.
    Broken(String),
}

/// Fails unless the driver library opens.
pub fn require_library() -> Result<(), NoGpu> {
    let machine = Machine::this();
    let remedy = if machine.is_container() {
        "start the container with `--gpus all`, on a host with the NVIDIA driver"
    } else if machine.is_wsl() {
        "install the NVIDIA driver on Windows, not in WSL, and run `wsl --shutdown`"
    } else {
        "install the NVIDIA driver (no CUDA toolkit is needed)"
    };
    match library::open() {
        Ok(_) => Ok(()),
        Err(Unopened::Broken(why)) => Err(NoGpu::Broken(format!(
            "the NVIDIA driver library does not load: {why}\nReinstall the driver."
        ))),
        Err(Unopened::Absent) if machine.has_nvidia_gpu() => Err(NoGpu::Broken(format!(
            "this machine has an NVIDIA GPU, but no driver library (libcuda.so.1)\n\
             To use the GPU, {remedy}."
        ))),
        Err(Unopened::Absent) => Err(NoGpu::NotInstalled(format!(
            "no NVIDIA GPU and no driver library (libcuda.so.1) were found\n\
             If the machine has such a GPU, {remedy}."
        ))),
    }
}

/// What `CUDA_VISIBLE_DEVICES` is, as the end of a sentence.
pub fn visible_devices() -> String {
    env::var_os("CUDA_VISIBLE_DEVICES").map_or("is not set".into(), |list| format!("is {list:?}"))
}

/// What to do when the driver is older than the CUDA version that something needs.
pub fn driver_advice((major, minor): (u32, u32)) -> String {
    format!(
        "This needs a driver for CUDA {major}.{minor} or later, and the one here is for CUDA {}. \
         Update the driver.",
        driver_version()
    )
}

/// What to do when a card of this `capability`, such as 61, cannot run the kernels' target.
///
/// It names the variable, which works in the checkout and in a project that stands alone.
pub fn target_advice(capability: u32) -> String {
    match TARGETS.iter().find(|&&target| target <= capability) {
        Some(target) => format!(
            "Rebuild from source with CUDA_SAMPLES_ARCH=sm_{target} in the environment. \
             An `arch` in a kernel crate's Cargo.toml overrides that."
        ),
        None => "The card is too old: the kernels need Pascal (sm_60) or later.".into(),
    }
}

/// The cause of a code that the machine, not the program, is to blame for, and the next step.
pub fn advice(code: i32) -> Option<String> {
    let (machine, path) = (Machine::this(), library::path().unwrap_or_default());
    Some(match code {
        34 => format!(
            "{path} is the CUDA toolkit's stub, which is only for linking.\n\
             Take its folder out of LD_LIBRARY_PATH, and install the driver if there is none."
        ),
        36 => driver_advice(OLDEST_CUDA),
        46 => "Another process holds the GPU in exclusive mode, or the GPU is prohibited.\n\
               See `nvidia-smi`, and wait for that process or choose another --device."
            .into(),
        100 if machine.is_wsl() && !path.starts_with("/usr/lib/wsl/") => format!(
            "Under WSL the driver comes from Windows, but {path} is not WSL's own library.\n\
             Remove the Linux driver packages, so that /usr/lib/wsl/lib is used. \
             CUDA_VISIBLE_DEVICES {}.",
            visible_devices()
        ),
        100 => format!(
            "The driver ({path}) sees no GPU. CUDA_VISIBLE_DEVICES {}.\n\
             Check that `nvidia-smi -L` lists one. A GPU in MIG mode needs an instance, named by its UUID.",
            visible_devices()
        ),
        222 => format!(
            "The PTX is newer than the driver, which is for CUDA {}.\n\
             Update the driver, or rebuild from source with an older CUDA_SAMPLES_ARCH.",
            driver_version()
        ),
        702 => {
            "This GPU drives a display, so its watchdog stops any launch that takes more than a \
                few seconds.\n\
                Choose a smaller problem, cut the work into shorter launches, or use a --device \
                without a display. On Windows and WSL, the limit is the registry's TdrDelay."
                .into()
        }
        802 => "This machine's NVSwitch needs Fabric Manager, at the very version of the driver.\n\
                Install it, and see `systemctl status nvidia-fabricmanager`."
            .into(),
        803 => format!(
            "The kernel module (version {}) and the library ({path}) are from different drivers.\n\
             After an update, reboot. In a container, remove the image's own libcuda.",
            machine.kernel_module().unwrap_or_else(|| "unknown".into())
        ),
        804 => format!(
            "{path} is a forward-compatibility library, which does not serve this GPU.\n\
             Install a newer driver on the host, or remove the compat library (cuda-compat)."
        ),
        999 => "The driver's state is broken, as often happens after a suspend.\n\
                Run `sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`, or reboot."
            .into(),
        _ => return None,
    })
}

/// The whole text for a driver that did not start. `failure` names the call and its `code`.
pub fn start_failure(failure: &str, code: i32) -> String {
    let has_address_limit = || memory::free().iter().any(|&(it, _)| it == Limit::AddressSpace);
    let advice = advice(code).unwrap_or_else(|| match code {
        2 if has_address_limit() => {
            "The driver reserves many gigabytes of addresses, and this process's are limited.\n\
             Lift that limit (`ulimit -v unlimited`), or ask the job scheduler for more."
                .into()
        }
        _ => "The cause is in the driver or the machine: this program has asked for nothing yet.\n\
              See whether `nvidia-smi` works, and what `sudo dmesg` says of NVRM."
            .into(),
    });
    let (major, minor) = OLDEST_CUDA;
    format!(
        "the NVIDIA driver did not start: {failure}\n\
         The driver is for CUDA {}; the samples need {major}.{minor} or later.\n{advice}",
        driver_version()
    )
}

fn driver_version() -> String {
    library::cuda_version().unwrap_or_else(|| "(unknown)".into())
}
