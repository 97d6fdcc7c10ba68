//! Mistakes among several devices. Those named `peer-` need the first two to reach each other, and one of them
//! a third that they cannot reach.

use crate::{Mistake, Rig};
use cust::{
    context::{Context, ContextHandle},
    event::{Event, EventFlags},
    sys,
};
use mistakes_kernels::WORDS;
use sdk::{Buffer, Error, Pool, Result, StreamExt, devices, peer, raw, runtime::Gpu};

const NOT_ENABLED: &[&str] =
    &["another device's memory", "device 0 has not enabled peer access to device 1"];

pub const ALL: &[Mistake] = &[
    Mistake { name: "own-context-as-peer", report: &["error 217"], run: own_context },
    Mistake { name: "link-to-itself", report: &["error 101"], run: link_to_itself },
    Mistake { name: "peer-access-never-enabled", report: NOT_ENABLED, run: never_enabled },
    Mistake { name: "peer-access-the-other-way", report: NOT_ENABLED, run: other_way },
    Mistake { name: "peer-access-disabled", report: NOT_ENABLED, run: disabled },
    Mistake { name: "peer-access-enabled-twice", report: &["error 704"], run: enabled_twice },
    Mistake { name: "peer-access-disabled-twice", report: &["error 705"], run: disabled_twice },
    Mistake { name: "peer-out-of-reach", report: &["error 217"], run: out_of_reach },
    Mistake {
        name: "peer-pool-not-granted",
        report: &["its pool has not granted device 0 access"],
        run: pool,
    },
    Mistake {
        name: "peer-copy-not-waited-for",
        report: &["race", "copy of"],
        run: copy_not_waited_for,
    },
    Mistake { name: "peer-event-recorded-here", report: &["error 400"], run: foreign_event },
];

/// Opens another device, with a buffer of sevens on it. The rig's stays the current one.
fn other(rig: &Rig, index: u32) -> Result<(Gpu, Buffer<u32>)> {
    let gpu = Gpu::open_device(&devices::get(index)?)?;
    let sevens = gpu.upload(&[7; WORDS])?;
    gpu.synchronize()?;
    rig.gpu.make_current().map(|()| (gpu, sevens))
}

fn context_of(gpu: &Gpu, rig: &Rig) -> Result<sys::CUcontext> {
    let handle = Context::new(gpu.info().device)?.get_inner();
    rig.gpu.make_current().map(|()| handle)
}

fn read(rig: &Rig, gpu: &Gpu, sevens: &Buffer<u32>) -> Result {
    let address = gpu.enter().and_then(|_entered| sdk::runtime::library::address(sevens.into()))?;
    rig.copy_from(cust::memory::DevicePointer::from_raw(address), &rig.first)?;
    rig.expect(7)
}

fn own_context(rig: &Rig) -> Result {
    match rig.is_fixed {
        true => peer::enable_access(rig.gpu, rig.gpu)?
            .map_or(Ok(()), |_| Err(Error::new("expected no access"))),
        // SAFETY: the context is retained.
        false => raw(unsafe { sys::cuCtxEnablePeerAccess(context_of(rig.gpu, rig)?, 0) }),
    }
}

fn link_to_itself(rig: &Rig) -> Result {
    let (info, rank) =
        (rig.gpu.info(), sys::CUdevice_P2PAttribute::CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK);
    match rig.is_fixed {
        true => sdk::check::equal("the link", &[peer::link(info, info)?], &[Default::default()]),
        // SAFETY: the first is an out-parameter.
        false => raw(unsafe {
            sys::cuDeviceGetP2PAttribute(&mut 0, rank, info.device.as_raw(), info.device.as_raw())
        }),
    }
}

fn never_enabled(rig: &Rig) -> Result {
    let (gpu, sevens) = other(rig, 1)?;
    let _access = rig.is_fixed.then(|| peer::enable_access(rig.gpu, &gpu)).transpose()?;
    read(rig, &gpu, &sevens)
}

fn other_way(rig: &Rig) -> Result {
    let (gpu, sevens) = other(rig, 1)?;
    let _access = if rig.is_fixed {
        peer::enable_access(rig.gpu, &gpu)
    } else {
        peer::enable_access(&gpu, rig.gpu)
    }?;
    read(rig, &gpu, &sevens)
}

fn disabled(rig: &Rig) -> Result {
    let (gpu, sevens) = other(rig, 1)?;
    let _access = peer::enable_access(rig.gpu, &gpu)?.filter(|_| rig.is_fixed);
    read(rig, &gpu, &sevens)
}

fn enabled_twice(rig: &Rig) -> Result {
    let (gpu, sevens) = other(rig, 1)?;
    let _first = peer::enable_access(rig.gpu, &gpu)?.filter(|_| !rig.is_fixed);
    let _second = peer::enable_access(rig.gpu, &gpu)?;
    read(rig, &gpu, &sevens)
}

fn disabled_twice(rig: &Rig) -> Result {
    let (gpu, _) = other(rig, 1)?;
    let context = context_of(&gpu, rig)?;
    // SAFETY: the context is retained.
    unsafe {
        raw(sys::cuCtxEnablePeerAccess(context, 0))?;
        (0..if rig.is_fixed { 1 } else { 2 })
            .try_for_each(|_| raw(sys::cuCtxDisablePeerAccess(context)))
    }
}

/// A copy works where access does not. This one is ordered with the work of both contexts.
fn out_of_reach(rig: &Rig) -> Result {
    let (gpu, sevens) = other(rig, 2)?;
    let (there, here) = (context_of(&gpu, rig)?, context_of(rig.gpu, rig)?);
    let from = gpu.enter().and_then(|_entered| sdk::runtime::library::address((&sevens).into()))?;
    // SAFETY: the contexts are retained, and both buffers have `WORDS` words.
    raw(unsafe {
        match rig.is_fixed {
            true => {
                sys::cuMemcpyPeer(rig.result.as_device_ptr().as_raw(), here, from, there, 4 * WORDS)
            }
            false => sys::cuCtxEnablePeerAccess(there, 0),
        }
    })?;
    drop(sevens);
    rig.expect(7)
}

fn pool(rig: &Rig) -> Result {
    let (gpu, _) = other(rig, 1)?;
    let (pool, _access) = (Pool::of(&gpu)?, peer::enable_access(rig.gpu, &gpu)?);
    rig.fix(|| pool.grant_access(rig.gpu))?;
    gpu.make_current()?;
    let words = pool.allocate::<u32>(WORDS, gpu.stream())?;
    words.index(..).set_32(7)?;
    gpu.synchronize()?;
    rig.gpu.make_current()?;
    rig.copy_from(words.as_device_ptr(), &rig.first)?;
    rig.expect(7)
}

fn copy_not_waited_for(rig: &Rig) -> Result {
    let (gpu, sevens) = other(rig, 1)?;
    let mut here = rig.gpu.upload(&[0; WORDS])?;
    rig.gpu.synchronize()?;
    gpu.make_current()?;
    // SAFETY: a race is what this is for, and both devices are waited for before either buffer is freed.
    unsafe { peer::copy_async(&mut here, &sevens, gpu.stream()) }?;
    let copied = Event::new(EventFlags::DEFAULT)?;
    copied.record(gpu.stream())?;
    rig.gpu.make_current()?;
    rig.fix(|| rig.first.wait_for(&copied))?;
    let outcome = read(rig, rig.gpu, &here);
    gpu.synchronize().and(outcome)
}

fn foreign_event(rig: &Rig) -> Result {
    let (gpu, sevens) = other(rig, 1)?;
    gpu.make_current()?;
    let event = Event::new(EventFlags::DEFAULT)?;
    event.record(if rig.is_fixed { gpu.stream() } else { &rig.first })?;
    rig.gpu.make_current()?;
    let mut here = rig.gpu.zeros(WORDS)?;
    peer::copy(&mut here, &sevens)?;
    read(rig, rig.gpu, &here)
}
