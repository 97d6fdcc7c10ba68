//! The runtime as a library's tests use it: each opens emulated devices of its own.

use crate::PTX;
use cust::{memory::DeviceBuffer, stream::Stream};
use sdk::runtime::{ErrorKind, Gpu, Graph, Result, kernel, launch};
use selftest_kernels::safe;
use std::{cell::RefCell, thread};

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, text: &str) {
    let Err(error) = outcome else { panic!("expected an error with {text:?}") };
    assert!(
        error.kind() == kind && error.to_string().contains(text),
        "{:?}: {error}",
        error.kind()
    );
    assert_eq!(format!("{error:?}"), error.to_string(), "`unwrap` prints the message");
}

fn count(gpu: &Gpu, keys: &[u32]) -> Result<Vec<u32>> {
    let module = gpu.module(PTX)?;
    let count_keys = kernel!(module, safe::count_keys)?;
    let (on_device, mut bins) = (gpu.upload(keys)?, gpu.zeros(2)?);
    launch!(count_keys<<<keys.len().div_ceil(32), 32>>>(&on_device, &mut bins))?;
    bins.download()
}

#[test]
fn a_fault_is_sticky_on_its_device_and_touches_no_other() -> Result {
    let (earlier, faulty) = (Gpu::emulated()?, Gpu::emulated()?);
    let kept = earlier.upload(&[7])?;
    assert_fails(count(&faulty, &[2]), ErrorKind::KernelFault, "kernels/src/safe.rs:");
    assert_fails(count(&faulty, &[1]), ErrorKind::KernelFault, "");
    assert_eq!(kept.download()?, [7]);
    assert_eq!(count(&earlier, &[1, 0, 1])?, [1, 2]);
    assert_eq!(count(&Gpu::emulated()?, &[0])?, [1, 0]);
    Ok(())
}

#[test]
#[should_panic(expected = "in kernel `count_keys`")]
fn a_test_does_not_pass_by_never_waiting_for_its_kernel() {
    let gpu = Gpu::emulated().unwrap();
    let (module, keys, mut bins) =
        (gpu.module(PTX).unwrap(), gpu.upload(&[2]).unwrap(), gpu.zeros(2).unwrap());
    let count_keys = kernel!(module, safe::count_keys).unwrap();
    assert!(launch!(count_keys<<<1, 32>>>(&keys, &mut bins)).is_ok());
}

#[test]
fn a_device_works_from_any_thread() -> Result {
    let gpu = Gpu::emulated()?;
    thread::scope(|scope| {
        for n in 0..4 {
            let gpu = &gpu;
            scope.spawn(move || assert_eq!(count(gpu, &vec![1; n]).unwrap(), [0, n as u32]));
        }
    });
    Ok(())
}

#[test]
fn the_sanitizer_finds_a_race_in_a_safe_kernel() -> Result {
    let gpu = Gpu::emulated()?;
    let (module, mut values) = (gpu.module(PTX)?, gpu.zeros(64)?);
    let reverse = kernel!(module, safe::reverse)?;
    let outcome = launch!(reverse<<<1, 64>>>(false, &mut values)).and_then(|()| gpu.synchronize());
    assert_fails(outcome, ErrorKind::KernelFault, "shared");
    Ok(())
}

#[test]
fn a_launch_outside_the_contract_is_refused_and_nothing_runs() -> Result {
    let (gpu, other) = (Gpu::emulated()?, Gpu::emulated()?);
    let module = gpu.module(PTX)?;
    let (reverse, add) = (kernel!(module, safe::reverse)?, kernel!(module, safe::add_positions)?);
    let before: Vec<u32> = (0..64).collect();
    let (mut values, mut elsewhere) = (gpu.upload(&before)?, other.zeros(64)?);
    for (outcome, why) in [
        (launch!(reverse<<<1, 32>>>(true, &mut values)), "blocks of 64, not 32"),
        (launch!(reverse<<<1, 64, 255>>>(true, &mut values)), "256 bytes of dynamic shared"),
        (launch!(reverse<<<(1, 2), 64>>>(true, &mut values)), "a one-dimensional launch"),
        (launch!(reverse<<<(1, -1), 64>>>(true, &mut values)), "negative"),
        (launch!(reverse<<<1usize << 32, 64>>>(true, &mut values)), "over 32 bits"),
        (launch!(reverse<<<1, 64>>>(true, &mut elsewhere)), "on another device"),
        (launch!(add<<<(1, 1, 2), 8>>>((&mut values, 8))), "at most two dimensions"),
        (launch!(add<<<1, 8>>>((&mut values, 7))), "64 elements do not make rows of 7"),
        (launch!(add<<<1, 8>>>((&mut values, 0))), "rows of 0"),
        (launch!(add<<<1, 1025>>>((&mut values, 8))), "1025"),
    ] {
        assert_fails(outcome, ErrorKind::InvalidLaunch, why);
    }
    assert_eq!(values.download()?, before);
    Ok(())
}

#[test]
fn a_function_of_another_crate_is_not_taken_for_the_kernel() -> Result {
    fn reverse(_: u64) {}
    fn missing() {}
    let gpu = Gpu::emulated()?;
    let module = gpu.module(PTX)?;
    assert_fails(
        kernel!(module, reverse),
        ErrorKind::Other,
        "is `selftest_kernels::safe::reverse`",
    );
    assert_fails(kernel!(module, missing), ErrorKind::Other, "no entry point `missing`");
    Ok(())
}

#[test]
fn ptx_that_names_no_rust_function_has_no_safe_launch() -> Result {
    let gpu = Gpu::emulated()?;
    let (module, mut values) = (gpu.module(&PTX.replace("// kernel ", "// "))?, gpu.zeros(64)?);
    let reverse = kernel!(module, safe::reverse)?;
    let outcome = launch!(reverse<<<1, 64, 256>>>(true, &mut values));
    assert_fails(outcome, ErrorKind::InvalidLaunch, "in `unsafe`");
    Ok(())
}

#[test]
fn a_buffer_refuses_what_it_cannot_hold() -> Result {
    let gpu = Gpu::emulated()?;
    assert_fails(gpu.zeros::<u64>(usize::MAX), ErrorKind::OutOfMemory, "too many");
    assert_fails(gpu.zeros::<u8>(1 << 50), ErrorKind::OutOfMemory, "OUT_OF_MEMORY");
    assert_fails(gpu.zeros::<u8>(2)?.copy_from(&[1]), ErrorKind::Other, "to a buffer of 2");
    Ok(())
}

#[test]
fn a_graph_is_not_replayed_once_its_buffer_is_gone() -> Result {
    let gpu = Gpu::emulated()?;
    let (module, stream) = (gpu.module(PTX)?, gpu.stream());
    let reverse = kernel!(module, safe::reverse)?;
    let enqueue = |values: &mut DeviceBuffer<u32>, stream: &Stream| {
        // SAFETY: nothing else has the buffer.
        unsafe { launch!(reverse<<<1, 64, 256, stream>>>(true, values)) }
    };
    // Through a cell, the buffer can go while the graph's borrow lasts.
    let values = RefCell::new(Some(DeviceBuffer::zeroed(64)?));
    let graph = Graph::capture(stream, || enqueue(values.borrow_mut().as_mut().unwrap(), stream))?;
    let replay = graph.instantiate()?;
    replay.launch(stream)?;
    values.take();
    assert_fails(replay.launch(stream), ErrorKind::Other, "has been dropped");
    Ok(())
}

#[test]
fn a_safe_launch_is_not_silently_left_out_of_a_graph() -> Result {
    let gpu = Gpu::emulated()?;
    let (module, mut values) = (gpu.module(PTX)?, gpu.zeros(64)?);
    let reverse = kernel!(module, safe::reverse)?;
    let graph = Graph::capture(gpu.stream(), || launch!(reverse<<<1, 64>>>(true, &mut values)));
    assert_fails(graph, ErrorKind::InvalidLaunch, "only launches on its stream");
    Ok(())
}

#[test]
fn dynamic_shared_memory_may_pass_the_default_limit_with_the_static() -> Result {
    let gpu = Gpu::emulated()?;
    let (module, values, mut out) = (gpu.module(PTX)?, gpu.upload(&[1])?, gpu.zeros(1)?);
    let combine = kernel!(module, safe::combine)?;
    launch!(combine<<<1, 1, 48 << 10>>>(&values, &mut out))?;
    assert_eq!(out.download()?, [[1, 1, 1, 1, 0]]);
    Ok(())
}
