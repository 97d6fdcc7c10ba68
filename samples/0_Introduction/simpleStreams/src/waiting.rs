//! How a host thread waits for the GPU: a trade of latency against CPU time.

use clap::ValueEnum;
use cust::context::CurrentContext;
use sdk::Gpu;

/// The values of `--sync_method`, which are the driver's `CU_CTX_SCHED_*` flags.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum SyncMethod {
    /// The driver chooses
    #[value(name = "0", alias = "auto")]
    Automatic = 0,
    /// Spin: the least latency, and a busy core
    #[value(name = "1", alias = "spin")]
    Spin = 1,
    /// Spin, but yield to other threads
    #[value(name = "2", alias = "yield")]
    Yield = 2,
    /// Sleep until the GPU is done
    #[value(name = "4", alias = "blocking")]
    Blocking = 4,
}

impl SyncMethod {
    /// Sets the method of the device's context, and prints the flags that it then has.
    pub fn apply(self, gpu: &Gpu) -> sdk::Result {
        let device = gpu.info().device.as_raw();
        // SAFETY: the device exists, and since CUDA 11 its context's flags may change while it is open.
        sdk::raw(unsafe { cust::sys::cuDevicePrimaryCtxSetFlags_v2(device, self as u32) })?;
        let scheduling = CurrentContext::get_flags()?.bits() & 7;
        println!("Device synchronization method set to = {scheduling} ({self:?})");
        Ok(())
    }
}
