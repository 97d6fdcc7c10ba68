//! Shows which kernels a program launches, and that its check notices when one of them is wrong.

use emulator::{Kernel, Launch, LaunchError, Memory, Write};
use std::{collections::BTreeMap, env, sync::Mutex};

use super::state::lock;

/// The kernel whose results are to be spoiled.
pub fn victim() -> Option<String> {
    env::var("CUDA_SAMPLES_EMULATOR_SPOIL").ok().filter(|name| !name.is_empty())
}

pub fn is_tracing() -> bool {
    env::var_os("CUDA_SAMPLES_EMULATOR_TRACE").is_some_and(|value| !value.is_empty())
}

/// Runs the kernel, and then changes one byte of the first value that it wrote in each allocation.
/// What it prints is lost, and so is a fault.
pub fn launch(kernel: &Kernel, plain: Launch, memory: &Memory) -> Result<u64, LaunchError> {
    let firsts = Mutex::new(BTreeMap::new());
    let note = |write: Write| {
        let place = (write.address, write.bytes);
        let mut firsts = lock(&firsts);
        let first = firsts.entry((write.is_atomic, write.allocation)).or_insert(place);
        *first = place.min(*first);
    };
    let mut launch = plain;
    launch.print = &|_| {};
    launch.on_write = Some(&note);
    if let Err(error @ LaunchError::Invalid(_)) = kernel.launch(&launch) {
        return Err(error);
    }
    // Beside plain results, an atomic is most likely a barrier, and spoiling that would only hang.
    let firsts = lock(&firsts);
    let has_plain = firsts.keys().any(|(is_atomic, _)| !is_atomic);
    for (_, &(address, bytes)) in
        firsts.iter().filter(|((is_atomic, _), _)| !(*is_atomic && has_plain))
    {
        let (top, mut byte) = (address + u64::from(bytes) - 1, [0]);
        // An addition, so that a second launch does not undo it.
        if memory.read(top, &mut byte).is_ok() {
            let _ = memory.write(top, &[byte[0].wrapping_add(0x31)]);
        }
    }
    Ok(0)
}
