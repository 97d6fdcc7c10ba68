//! When the emulator runs queued work, and how that work can wait for other work and for the host.

use cust::{
    error::CudaError,
    memory::{LockedBuffer, mem_get_info},
    prelude::*,
    sys::{self, CUresult::*, CUstreamCaptureMode::*},
};
use driver::{Emulator, Settings};
use std::{
    ptr,
    sync::{
        atomic::{AtomicU32, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::Duration,
};

/// `relay` waits until a word has one value, and then gives it another.
const PTX: &str = ".version 6.3 .target sm_75 .address_size 64
.entry relay(.param .u64 at, .param .u32 awaited, .param .u32 next) {
    .reg .b32 r<3>; .reg .b64 d; .reg .pred p;
    ld.param.u64 d, [at]; ld.param.u32 r0, [awaited]; ld.param.u32 r1, [next];
again: ld.acquire.sys.u32 r2, [d]; setp.ne.u32 p, r2, r0; @p bra again;
    st.release.sys.u32 [d], r1;
}
.const .u32 table;
.entry look_up() { .reg .b32 r; ld.const.u32 r, [table]; }";

/// Two streams on a sanitized emulator of their own, and a word of pinned memory.
struct Rig {
    word: LockedBuffer<u32>,
    streams: [Stream; 2],
    module: Module,
    _context: Context,
}

impl Rig {
    fn new() -> Self {
        let mut settings = Settings::default();
        (settings.sanitize, settings.time_limit) = (true, Some(Duration::from_secs(30)));
        driver::route(Some(Emulator::new(settings)));
        let _context = Context::new(Device::get_device(0).unwrap()).unwrap();
        let streams = [0, 1].map(|_| Stream::new(StreamFlags::DEFAULT, None).unwrap());
        let (word, module) =
            (LockedBuffer::new(&0, 1).unwrap(), Module::from_ptx(PTX, &[]).unwrap());
        Self { word, streams, module, _context }
    }

    fn word(&self) -> &AtomicU32 {
        // SAFETY: it is only ever used atomically.
        unsafe { AtomicU32::from_ptr(self.word.as_ptr().cast_mut()) }
    }

    fn relay_at(&self, at: u64, stream: usize, awaited: u32) -> Result<(), CudaError> {
        let (relay, stream) = (self.module.get_function("relay")?, &self.streams[stream]);
        // SAFETY: the emulator checks every access.
        unsafe { launch!(relay<<<1, 1, 0, stream>>>(at, awaited, awaited + 1)) }
    }

    fn relay(&self, stream: usize, awaited: u32) {
        self.relay_at(self.word().as_ptr() as u64, stream, awaited).unwrap();
    }
}

#[test]
fn kernels_in_two_streams_can_wait_for_each_other() {
    let rig = Rig::new();
    (0..7).for_each(|turn| rig.relay(turn as usize % 2, turn));
    rig.streams[0].synchronize().unwrap();
    assert_eq!(rig.word().load(SeqCst), 7);
}

#[test]
fn a_kernel_and_the_host_can_wait_for_each_other() {
    let rig = Rig::new();
    [0, 2, 4].into_iter().for_each(|turn| rig.relay(0, turn));
    for turn in [1, 3, 5] {
        while rig.word().compare_exchange(turn, turn + 1, SeqCst, SeqCst).is_err() {
            thread::yield_now();
        }
    }
    rig.streams[0].synchronize().unwrap();
    assert_eq!(rig.word().load(SeqCst), 6);
}

#[test]
fn a_callback_holds_up_its_own_stream_and_no_other() {
    let (rig, (go_on, held)) = (Rig::new(), mpsc::channel());
    let end = Event::new(EventFlags::DEFAULT).unwrap();
    rig.streams[0].add_callback(Box::new(move || held.recv().unwrap())).unwrap();
    rig.relay(0, 1);
    end.record(&rig.streams[0]).unwrap();
    rig.relay(1, 0);
    rig.streams[1].synchronize().unwrap();
    assert!((0..3).all(|_| end.query() == Ok(EventStatus::NotReady)));
    assert_eq!(
        (end.elapsed_time_f32(&end), rig.word().load(SeqCst)),
        (Err(CudaError::NotReady), 1)
    );
    go_on.send(()).unwrap();
    end.synchronize().unwrap();
    assert_eq!(rig.word().load(SeqCst), 2);
}

#[test]
fn a_fault_arrives_with_the_next_wait_and_nothing_runs_after_it() {
    let (rig, (tell, told)) = (Rig::new(), mpsc::channel());
    assert_eq!(rig.relay_at(4, 0, 0), Ok(()));
    rig.relay(0, 0);
    rig.streams[0].add_callback(Box::new(move || tell.send(()).unwrap())).ok();
    assert_eq!(rig.streams[0].synchronize(), Err(CudaError::IllegalAddress));
    assert_eq!(mem_get_info(), Err(CudaError::IllegalAddress));
    assert!(rig.word().load(SeqCst) == 0 && told.try_recv().is_err());
    assert_eq!(driver::take_unreported_fault(), None);
}

#[test]
fn a_fault_that_nothing_waited_for_is_kept() {
    let rig = Rig::new();
    rig.relay_at(4, 0, 0).unwrap();
    drop(rig);
    assert!(driver::take_unreported_fault().unwrap().contains("in kernel `relay`"));
}

#[test]
fn a_full_queue_blocks_the_caller_and_loses_nothing() {
    let rig = Rig::new();
    (0..3000).for_each(|turn| rig.relay(0, turn));
    assert!(rig.word().load(SeqCst) > 3000 - 1025);
    rig.streams[0].synchronize().unwrap();
    assert_eq!(rig.word().load(SeqCst), 3000);
}

#[test]
fn a_pageable_source_may_change_once_its_copy_is_queued() {
    let rig = Rig::new();
    for len in [16, 1 << 20] {
        let (mut source, buffer) = (vec![7u8; len], DeviceBuffer::<u8>::zeroed(len).unwrap());
        let (to, stream) = (buffer.as_device_ptr().as_raw(), rig.streams[0].as_inner());
        // SAFETY: both have that many bytes.
        let queued = unsafe { sys::cuMemcpyHtoDAsync_v2(to, source.as_ptr().cast(), len, stream) };
        source.fill(8);
        assert_eq!((queued, buffer.as_host_vec().unwrap()), (CUDA_SUCCESS, vec![7; len]));
    }
}

#[test]
fn a_capture_ends_where_it_began_and_merges_with_no_other() {
    let (rig, mut graph, mut event) = (Rig::new(), ptr::null_mut(), ptr::null_mut());
    let [first, second] = rig.streams.each_ref().map(Stream::as_inner);
    // SAFETY: the handles exist, and the pointers are out-parameters.
    unsafe {
        let begin = |stream| sys::cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
        let mut end = |stream| sys::cuStreamEndCapture(stream, &mut graph);
        sys::cuEventCreate(&mut event, 0);
        assert_eq!(begin(ptr::null_mut()), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        assert_eq!(end(first), CUDA_ERROR_ILLEGAL_STATE);

        assert_eq!([begin(first), begin(first)], [CUDA_SUCCESS, CUDA_ERROR_ILLEGAL_STATE]);
        sys::cuEventRecord(event, first);
        assert_eq!(sys::cuStreamWaitEvent(second, event, 0), CUDA_SUCCESS);
        assert_eq!(end(second), CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
        assert_eq!(end(first), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

        assert_eq!([begin(first), begin(second)], [CUDA_SUCCESS; 2]);
        sys::cuEventRecord(event, first);
        assert_eq!(sys::cuStreamWaitEvent(second, event, 0), CUDA_ERROR_STREAM_CAPTURE_MERGE);
        assert_eq!(
            [end(second), end(first)],
            [CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, CUDA_SUCCESS]
        );
    }
    rig.relay(1, 0);
    rig.streams[1].synchronize().unwrap();
}

#[test]
fn constant_memory_can_be_raced_for() {
    let (rig, mut table) = (Rig::new(), 0);
    let (look_up, [first, second]) = (rig.module.get_function("look_up").unwrap(), &rig.streams);
    // SAFETY: a `Module` is its handle, and the variable and the word have four bytes.
    unsafe {
        let module = *ptr::from_ref(&rig.module).cast();
        sys::cuModuleGetGlobal_v2(&mut table, ptr::null_mut(), module, c"table".as_ptr());
        sys::cuMemcpyHtoDAsync_v2(table, rig.word.as_ptr().cast(), 4, first.as_inner());
        launch!(look_up<<<1, 1, 0, second>>>()).unwrap();
        assert_eq!(sys::cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
    }
    assert!(driver::take_failure().unwrap().to_string().contains("a race"));
}

#[test]
fn a_copy_within_the_host_is_synchronous() {
    let (rig, from) = (Rig::new(), LockedBuffer::new(&5u32, 1).unwrap());
    let (to, from) = (rig.word.as_ptr() as u64, from.as_ptr() as u64);
    // SAFETY: both have four bytes.
    assert_eq!(unsafe { sys::cuMemcpyAsync(to, from, 4, rig.streams[0].as_inner()) }, CUDA_SUCCESS);
    assert_eq!(rig.word().load(SeqCst), 5);
}

#[test]
fn a_free_in_a_callback_is_reported_and_does_not_hang() {
    let rig = Rig::new();
    let (emulator, address) = (driver::routed(), rig.word.as_ptr() as usize);
    let free = move || {
        driver::route(emulator);
        // SAFETY: it is refused.
        unsafe { sys::cuMemFreeHost(address as *mut _) };
    };
    rig.streams[0].add_callback(Box::new(free)).unwrap();
    assert_eq!(rig.streams[0].synchronize(), Err(CudaError::NotPermitted));
}
