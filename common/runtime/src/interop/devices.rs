//! The machine's devices, for a program that chooses among them itself.
//!
//! They are those of the driver or emulator that the process has started. Before that, the first call
//! here chooses as [`Gpu::open`](crate::Gpu::open) would.
//!
//! ```no_run
//! # fn main() -> gpu_runtime::Result {
//! for device in gpu_runtime::devices::list()? {
//!     println!("{}: {} multiprocessors", device.name, device.multiprocessors);
//! }
//! gpu_runtime::devices::set_current(&[1, 0])?;
//! // ... queue work on device 1 ...
//! while !gpu_runtime::devices::is_finished(1)? { /* do something else */ }
//! # Ok(()) }
//! ```

use crate::{DeviceInfo, Error, Result, choice, raw};
use cust::{
    context::{Context, CurrentContext},
    sys::{self, CUcontext, CUresult},
};
use std::{cell::RefCell, collections::BTreeMap, ptr, sync::Mutex};

thread_local!(static CHOSEN: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) });

/// Every device.
pub fn list() -> Result<Vec<DeviceInfo>> {
    choice::started_devices()
}

/// The CUDA version that the driver implements, major and minor.
pub fn driver_version() -> Result<(u32, u32)> {
    get(0)?.driver_version()
}

/// One device's properties.
pub fn get(index: u32) -> Result<DeviceInfo> {
    Ok(pick(&list()?, &[index])?.remove(0))
}

fn pick(all: &[DeviceInfo], indices: &[u32]) -> Result<Vec<DeviceInfo>> {
    let last = all.len().saturating_sub(1);
    let missing =
        |index| Error::new(format!("there is no device {index}; the last device is {last}"));
    indices
        .iter()
        .map(|&index| all.get(index as usize).cloned().ok_or_else(|| missing(index)))
        .collect()
}

/// Makes these the devices of this thread. `cust`'s calls go to the first.
///
/// A device that has been current stays open, so its buffers outlive a change to another.
pub fn set_current(indices: &[u32]) -> Result {
    static OPEN: Mutex<BTreeMap<u32, Context>> = Mutex::new(BTreeMap::new());
    let devices = pick(&list()?, indices)?;
    let first = devices.first().ok_or_else(|| Error::new("at least one device must be current"))?;
    let mut open = OPEN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    for device in &devices {
        open.insert(device.index, Context::new(device.device)?);
    }
    CurrentContext::set_current(&open[&first.index])?;
    CHOSEN.set(indices.to_vec());
    Ok(())
}

/// This thread's devices, with the one that `cust`'s calls go to first. There may be none.
pub fn current() -> Result<Vec<DeviceInfo>> {
    let all = list()?;
    if context()?.is_null() {
        return Ok(Vec::new());
    }
    let active = CurrentContext::get_device()?;
    let active: Vec<_> = all.iter().filter(|device| device.device == active).cloned().collect();
    match CHOSEN.with_borrow(Vec::clone) {
        chosen if chosen.first() == active.first().map(|it| &it.index) => pick(&all, &chosen),
        _ => Ok(active), // another device has been opened since
    }
}

/// Whether all the work on a device's `cust` streams has finished. It does not wait.
pub fn is_finished(index: u32) -> Result<bool> {
    let (device, before) = (get(index)?, context()?);
    let _open = Context::new(device.device)?;
    // SAFETY: the null stream waits for all of cust's, and `before` was this thread's context.
    let answer = unsafe {
        let answer = sys::cuStreamQuery(ptr::null_mut());
        raw(sys::cuCtxSetCurrent(before))?;
        answer
    };
    if answer == CUresult::CUDA_ERROR_NOT_READY { Ok(false) } else { raw(answer).map(|()| true) }
}

fn context() -> Result<CUcontext> {
    let mut context = ptr::null_mut();
    // SAFETY: `context` is an out-parameter.
    raw(unsafe { sys::cuCtxGetCurrent(&mut context) }).map(|()| context)
}
