//! The tests whose results are exact.

use crate::{BLOCK, Rig, Test};
use cust::memory::{CopyDestination, DeviceBox, DeviceBuffer};
use sdk::{check, devices, kernel, launch};
use selftest_kernels::{THREADS, hazards, hints, language, memory, orderings, threads, unusual};
use std::fmt::Debug;

pub const TESTS: &[Test] = &[
    ("parameters", parameters),
    ("heap and other crates", heap),
    ("printing", printing),
    ("statics", statics),
    ("shared memory", shared_memory),
    ("warps and blocks", exchanges),
    ("atomics", atomics),
    ("atomic bytes", atomic_bytes),
    ("convergence", convergence),
    ("shared statics across barriers", shared_across_barriers),
    ("unrolling, fusing and read-only loads", compiler_hints),
    ("devices from code", devices_from_code),
];

/// Launches a kernel whose last parameter is an output with `$columns` values for each thread.
macro_rules! output {
    ($rig:ident, $columns:expr, $kernel:path $(, $argument:expr)*) => {{
        let (kernel, stream) = (kernel!($rig.module, $kernel)?, $rig.stream);
        let shared_bytes = 4 * $crate::BLOCK;
        // SAFETY: this is the launch that the kernels' crate asks for.
        $rig.output($columns, |out| unsafe {
            launch!(kernel<<<1, $crate::BLOCK, shared_bytes, stream>>>($($argument,)* out))
        })?
    }};
}
pub(crate) use output;

fn expect<T: PartialEq + Debug, const N: usize>(
    got: &[T],
    row: impl Fn(u32) -> [T; N],
) -> sdk::Result {
    check::equal("output", got, &(0..BLOCK).flat_map(row).collect::<Vec<_>>())
}

fn parameters(rig: &Rig) -> sdk::Result {
    let (empty, list) = (DeviceBuffer::from_slice(&[])?, DeviceBuffer::from_slice(&[1, 2, 4])?);
    let (mixed, boxed) = (language::Mixed(200, 3 << 40, [0, 0, -2]), DeviceBox::new(&77)?);
    let got =
        output!(rig, 6, language::parameters, true, &empty, (), mixed, 15 << 100, &boxed, &list);
    expect(&got, |_| [1, 200, -2i64 as u64, 5 << 60, 77, 7])?;
    let got = output!(rig, 5, unusual::aligned_parameter, 1, unusual::Aligned(5, 6), 2);
    expect(&got, |_| [1, 5, 6, 2, 0])
}

fn heap(rig: &Rig) -> sdk::Result {
    expect(&output!(rig, 4, language::heap), |tid| {
        let largest = (0..=u64::from(tid)).map(|i| i * 37 % 64).max().unwrap_or_default();
        [0, largest, 1, if tid % 2 == 0 { largest + 1 } else { largest * 3 }]
    })
}

/// The driver writes the text to stdout, where this program cannot read it back.
fn printing(&Rig { module, stream, .. }: &Rig) -> sdk::Result {
    let greet = kernel!(module, language::greet)?;
    // SAFETY: the kernel touches no memory.
    unsafe { launch!(greet<<<1, BLOCK, 0, stream>>>(2.5)) }?;
    Ok(stream.synchronize()?)
}

fn statics(rig: &Rig) -> sdk::Result {
    rig.module.get_global(c"SCALE")?.copy_from(&3u32)?;
    let (mut tally, mut count) = (rig.module.get_global(c"TALLY")?, 0);
    tally.copy_from(&1000u32)?;
    expect(&output!(rig, 1, memory::statics), |tid| [3 * tid + 100 * (1 + tid % 2)])?;
    tally.copy_to(&mut count)?;
    check::equal("TALLY", &[count], &[1000 + BLOCK])
}

fn shared_memory(rig: &Rig) -> sdk::Result {
    expect(&output!(rig, 8, memory::shared_arrays), |tid| {
        let next = (tid + 1) % BLOCK;
        [next, 1000 + next, 2000 + next, 3000 + next, 4000 + next, 4 * BLOCK, 1, 0]
    })
}

fn exchanges(rig: &Rig) -> sdk::Result {
    let value = |thread: u64| thread << 32 | 1;
    expect(&output!(rig, 11, threads::exchanges), |tid| {
        let (tid, lane, first) = (u64::from(tid), u64::from(tid % 32), u64::from(tid / 32 * 32));
        let (up, down) =
            (if lane < 2 { tid } else { tid - 2 }, if lane > 29 { tid } else { tid + 2 });
        let (of_warp, of_block) = ((first..first + 32).sum(), (0..BLOCK.into()).map(value).sum());
        [lane, 33 + tid, value(first + 7), value(up), value(down), of_warp, of_block, 22, 0, 1, 1]
    })
}

fn atomics(&Rig { module, stream, .. }: &Rig) -> sdk::Result {
    let atomics = kernel!(module, threads::atomics)?;
    let (mut words, mut float) = (DeviceBuffer::zeroed(6)?, DeviceBox::new(&40.0)?);
    // SAFETY: the kernel uses six words and one float.
    unsafe { launch!(atomics<<<1, BLOCK, 0, stream>>>(&mut words, &mut float)) }?;
    stream.synchronize()?;
    let expected = [2016, -128i32 as u32, 0xfffff, -58i32 as u32, 9, 9];
    check::equal("words", &words.as_host_vec()?, &expected)?;
    check::equal("float", &[float.as_host_value()?], &[8.0])
}

fn atomic_bytes(rig: &Rig) -> sdk::Result {
    let mut global = DeviceBuffer::from_slice(&[100; 4])?;
    expect(&output!(rig, 2, orderings::contended_bytes, &mut global), |tid| {
        let total = BLOCK / 4 * (1 + tid % 4);
        [total, 100 + total]
    })
}

fn convergence(rig: &Rig) -> sdk::Result {
    expect(&output!(rig, 3, hazards::shuffle_between_branches), |tid| {
        [tid % 2, tid ^ 1, tid % 2 * 2]
    })?;
    expect(&output!(rig, 3, hazards::barrier_between_branches), |tid| {
        [tid % 2, tid + BLOCK, tid % 2 * 2]
    })
}

fn shared_across_barriers(rig: &Rig) -> sdk::Result {
    expect(&output!(rig, 3, hazards::shared_across_barriers), |_| [7, 10, 20])
}

fn compiler_hints(rig: &Rig) -> sdk::Result {
    let words: Vec<u32> = (0..300u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    let input = DeviceBuffer::from_slice(&words)?;
    expect(&output!(rig, 4, hints::unrolled, &input), |tid| {
        [words.iter().fold(tid, |hash, word| hash.rotate_left(5) ^ word); 4]
    })?;

    // Rounded on its own, the product would be 1 and the sum 0.
    let (a, b) = (1.0 + f32::EPSILON, 1.0 - f32::EPSILON);
    expect(&output!(rig, 2, hints::fused, a, b, -1.0), |_| [-f32::EPSILON.powi(2), 2.0])?;

    let words: Vec<u64> =
        (0..THREADS as u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let input = DeviceBuffer::from_slice(&words)?;
    expect(&output!(rig, 4, hints::read_only, &input), |tid| {
        let word = words[tid as usize];
        [word & 0xff, word & 0xffff, word, word]
    })
}

fn devices_from_code(&Rig { module, stream, .. }: &Rig) -> sdk::Result {
    let current =
        || devices::current().map(|all| all.iter().map(|it| it.index).collect::<Vec<_>>());
    let own = devices::current()?.remove(0);
    let backwards: Vec<u32> = devices::list()?.iter().rev().map(|device| device.index).collect();
    devices::set_current(&backwards)?;
    check::equal("the current devices", &current()?, &backwards)?;
    let refusals = [devices::set_current(&[]), devices::set_current(&[0, backwards[0] + 1])];
    check::equal("refusals", &refusals.map(|result| result.is_err()), &[true; 2])?;
    devices::set_current(&[own.index])?;

    let linger = kernel!(module, threads::linger)?;
    // SAFETY: the kernel touches no memory.
    unsafe { launch!(linger<<<1, BLOCK, 0, stream>>>(200_000_000)) }?;
    let at_once = devices::is_finished(own.index)?;
    stream.synchronize()?;
    let answers = [at_once, devices::is_finished(own.index)?, devices::is_finished(backwards[0])?];
    check::equal("finished", &answers, &[false, true, true])?;
    check::equal("the current devices", &current()?, &[own.index])
}
