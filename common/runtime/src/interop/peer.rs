//! Several GPUs: the links between them, access to each other's memory, and copies from one to another.
//!
//! ```no_run
//! # use gpu_runtime::{Gpu, peer};
//! # fn f(first: &Gpu, second: &Gpu) -> gpu_runtime::Result {
//! let _direct = peer::enable_access(second, first)?; // without it, the copy goes through the host
//! let (from, mut to) = (first.upload(&[1, 2, 3])?, second.zeros::<i32>(3)?);
//! peer::copy(&mut to, &from)?;
//! # Ok(()) }
//! ```

use super::graph;
use crate::{Code, DeviceInfo, Error, Gpu, Result, Slice, SliceMut, context::Routed, error::check};
use cust::stream::Stream;
use driver::sys::{self, CUdevice_P2PAttribute as Attribute};
use std::ptr;

/// What one device can do with another's memory. The other direction may differ.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// Whether its kernels can use that memory, once access is enabled.
    pub can_access: bool,
    /// Whether all its atomics work there, as they do over NVLink and do not over PCIe.
    pub has_native_atomics: bool,
    /// The link's speed among the machine's others. Lower is better.
    pub performance_rank: u32,
}

/// The link from `device` to `peer`. A device has none to itself.
pub fn link(device: &DeviceInfo, peer: &DeviceInfo) -> Result<Link> {
    if device.emulator != peer.emulator || device.handle == peer.handle {
        return Ok(Link::default());
    }
    let (_routed, mut can) = (Routed::to(&device.emulator), 0);
    // SAFETY: `can` is an out-parameter.
    check(unsafe { sys::cuDeviceCanAccessPeer(&mut can, device.handle, peer.handle) })?;
    if can == 0 {
        return Ok(Link::default());
    }
    let read = |which| {
        let mut value = 0;
        // SAFETY: `value` is an out-parameter.
        check(unsafe {
            sys::cuDeviceGetP2PAttribute(&mut value, which, device.handle, peer.handle)
        })
        .map(|()| value.cast_unsigned())
    };
    Ok(Link {
        can_access: true,
        has_native_atomics: read(Attribute::CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED)? != 0,
        performance_rank: read(Attribute::CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK)?,
    })
}

/// The first two of `devices` that can access each other's memory. Without any, it is unsupported.
pub fn first_pair(devices: &[DeviceInfo]) -> Result<[&DeviceInfo; 2]> {
    for (at, first) in devices.iter().enumerate() {
        for second in &devices[at + 1..] {
            if link(first, second)?.can_access && link(second, first)?.can_access {
                return Ok([first, second]);
            }
        }
    }
    let why = match devices {
        [only] if only.is_emulator => {
            "only one is in use, and CUDA_SAMPLES_EMULATOR_DEVICES=2 gives the emulator two"
        }
        [] | [_] => "only one is in use",
        _ => "no two of these can, as topologyQuery shows",
    };
    Err(Error::waived(format!("this needs two GPUs that can access each other's memory: {why}")))
}

/// One device's access to another's memory. Dropping it waits for both, and disables it.
#[derive(Debug)]
#[must_use = "access ends when this is dropped"]
pub struct Access<'a> {
    gpu: &'a Gpu,
    peer: &'a Gpu,
}

/// Lets the kernels and the copy engines of `gpu` use the buffers of `peer` directly. It is one-way, and does not cover
/// a [`Pool`](crate::Pool).
///
/// It gives `None` if the two have no such link, or if the hardware allows no more peers. Enabling it twice is an error.
pub fn enable_access<'a>(gpu: &'a Gpu, peer: &'a Gpu) -> Result<Option<Access<'a>>> {
    if !link(gpu.info(), peer.info())?.can_access {
        return Ok(None);
    }
    let _entered = gpu.enter()?;
    // SAFETY: the peer's context is retained.
    match check(unsafe { sys::cuCtxEnablePeerAccess(peer.context.handle, 0) }) {
        Err(error) if error.code() == Some(Code::CUDA_ERROR_TOO_MANY_PEERS) => Ok(None),
        enabled => enabled.map(|()| Some(Access { gpu, peer })),
    }
}

impl Drop for Access<'_> {
    fn drop(&mut self) {
        // The emulator's call waits, and leaves a kernel's fault for someone to report.
        if !self.gpu.info().is_emulator {
            let _ = (self.gpu.synchronize(), self.peer.synchronize());
        }
        if let Ok(_entered) = self.gpu.enter() {
            // SAFETY: the peer's context is retained.
            unsafe { sys::cuCtxDisablePeerAccess(self.peer.context.handle) };
        }
    }
}

/// Copies between two buffers of one length, on one device or on two. It waits for the work that both devices
/// have so far, and for the copy.
pub fn copy<'t, 'f, T: 't + 'f>(
    to: impl Into<SliceMut<'t, T>>,
    from: impl Into<Slice<'f, T>>,
) -> Result {
    let (to, from) = (to.into(), from.into());
    let to = Slice::from(&to);
    let (Some(destination), Some(source)) = (to.context, from.context) else {
        return Err(Error::new("only a `Buffer` knows its device: use `peer::copy_async`"));
    };
    // SAFETY: it only waits.
    let wait = || check(unsafe { sys::cuCtxSynchronize() });
    source.enter().and_then(|_entered| wait())?;
    let _entered = destination.enter()?;
    wait()?;
    // SAFETY: both are idle, and borrowed until the copy is done.
    unsafe { queue(to, from, ptr::null_mut()) }.and_then(|()| wait())
}

/// Queues that copy on a stream of the current device, which is usually one of the two.
///
/// # Safety
/// No other work of any device may write `from`, or use `to`, until the copy is done. Neither may be freed before that.
pub unsafe fn copy_async<'t, 'f, T: 't + 'f>(
    to: impl Into<SliceMut<'t, T>>,
    from: impl Into<Slice<'f, T>>,
    stream: &Stream,
) -> Result {
    // SAFETY: as the caller promises.
    unsafe { queue(Slice::from(&to.into()), from.into(), stream.as_inner().cast()) }
}

/// # Safety
/// As for [`copy_async`], and `to` is borrowed exclusively.
unsafe fn queue<T>(to: Slice<T>, from: Slice<T>, stream: sys::CUstream) -> Result {
    if to.len() != from.len() {
        let (given, len) = (from.len(), to.len());
        return Err(Error::new(format!("cannot copy {given} values to a buffer of {len}")));
    }
    let mut contexts = [to.context, from.context].into_iter().flatten();
    if contexts.any(|context| context.emulator != driver::routed()) {
        return Err(Error::new("a device from `Gpu::emulated` shares no memory with another"));
    }
    graph::note_uses([to.allocation, from.allocation].into_iter());
    let bytes = from.len() * size_of::<T>();
    // SAFETY: both sides have that many bytes.
    check(unsafe {
        match (to.context, from.context) {
            _ if bytes == 0 => Code::SUCCESS,
            (Some(there), Some(here)) if there.handle != here.handle => sys::cuMemcpyPeerAsync(
                to.address,
                there.handle,
                from.address,
                here.handle,
                bytes,
                stream,
            ),
            // With unified addressing, an address says whose it is.
            _ => sys::cuMemcpyAsync(to.address, from.address, bytes, stream),
        }
    })
}
