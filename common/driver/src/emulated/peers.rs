//! Access and copies between devices.

use super::{Answer, Refusal, emulate, invalid, state::Machine, transfer::Side};
use crate::sys::{CUdevice_P2PAttribute as Attribute, *};
use emulator::Domain;
use std::ffi::{c_int, c_uint};

impl Machine {
    pub(super) fn are_peers(&self, device: u32, other: u32) -> bool {
        self.memory.settings().are_peers(device, other)
    }

    /// Says whether that is a change. Work that is queued already runs with the access that it had.
    pub(super) fn set_access(&self, device: u32, domain: Domain, has_access: bool) -> bool {
        self.reach_end(Some(device));
        self.memory.set_access(device, domain, has_access)
    }

    /// The current context's device, and the peer's.
    fn pair(&self, peer: CUcontext) -> Answer<(u32, u32)> {
        Ok((self.current()?, self.device_of(peer)?))
    }
}

emulate! {
    machine;
    cuDeviceCanAccessPeer(can: c_int => out, device: CUdevice, peer: CUdevice) {
        can.set(machine.are_peers(machine.device(device)?, machine.device(peer)?).into())
    }
    cuDeviceGetP2PAttribute(value: c_int => out, which: CUdevice_P2PAttribute, device: CUdevice, peer: CUdevice) {
        let (device, peer) = (machine.device(device)?, machine.device(peer)?);
        match which {
            _ if device == peer => Err(Refusal(CUresult::CUDA_ERROR_INVALID_DEVICE, "a link joins two different devices".into())),
            Attribute::CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED | Attribute::CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED => {
                value.set(machine.are_peers(device, peer).into())
            }
            Attribute::CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK | Attribute::CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED => value.set(0),
            _ => invalid("a link has no such attribute"),
        }
    }
    cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint) {
        let (device, peer) = machine.pair(peer)?;
        if flags != 0 {
            return invalid("the flags must be 0");
        }
        // A driver says this of a context and itself too, where its manual gives another error.
        if !machine.are_peers(device, peer) {
            return Err(Refusal(CUresult::CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, format!("device {device} cannot reach device {peer}")));
        }
        match machine.set_access(device, Domain::Context(peer), true) {
            true => Ok(()),
            false => Err(Refusal(CUresult::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, format!("device {device} has access to device {peer} already"))),
        }
    }
    cuCtxDisablePeerAccess(peer: CUcontext) {
        let (device, peer) = machine.pair(peer)?;
        match machine.set_access(device, Domain::Context(peer), false) {
            true => Ok(()),
            false => Err(Refusal(CUresult::CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, format!("device {device} has no access to device {peer}"))),
        }
    }

    // A copy needs no access: without it, the driver goes through the host.
    cuMemcpyPeerAsync(to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr, from_context: CUcontext, bytes: usize, stream: CUstream) {
        machine.device_of(to_context).and(machine.device_of(from_context))?;
        // SAFETY: neither side is pageable.
        unsafe { machine.copy((Side::Device, to), (Side::Device, from), bytes, Some(stream)) }
    }
    // It is ordered with the earlier and the later work of all three contexts, but the host does not wait.
    cuMemcpyPeer(to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr, from_context: CUcontext, bytes: usize) {
        let devices = [machine.device_of(to_context)?, machine.device_of(from_context)?];
        let own = machine.timeline(CUstream::default())?;
        let others = devices.map(Machine::default_stream);
        others.iter().for_each(|other| machine.order(other, &own));
        // SAFETY: as above.
        unsafe { machine.copy((Side::Device, to), (Side::Device, from), bytes, Some(CUstream::default())) }?;
        others.iter().for_each(|other| machine.order(&own, other));
        Ok(())
    }
}
