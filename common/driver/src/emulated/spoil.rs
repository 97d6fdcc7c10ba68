//! Shows which kernels a program launches, and that its check notices when one of them is wrong.

use super::state::lock;
use emulator::{Kernel, Launch, LaunchError, Memory, Request, Write};
use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    sync::{
        LazyLock, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

const VARIABLE: &str = "CUDA_SAMPLES_EMULATOR_SPOIL";

static VICTIM: LazyLock<Option<Victim>> = LazyLock::new(|| {
    let name = env::var_os(VARIABLE).filter(|name| !name.is_empty())?;
    Some(Victim { name: name.to_string_lossy().into(), ..Victim::default() })
});

/// The kernel whose results are to be spoiled.
#[derive(Default)]
pub struct Victim {
    name: String,
    /// Every kernel that has been launched.
    launched: Mutex<BTreeSet<String>>,
    is_spoiled: AtomicBool,
}

/// The kernel that `CUDA_SAMPLES_EMULATOR_SPOIL` names, if it is set. It is an error if nothing of
/// that kernel's has been spoiled so far.
#[doc(hidden)]
pub fn spoiled_kernel() -> Result<Option<&'static str>, String> {
    let Some(Victim { name, launched, is_spoiled }) = &*VICTIM else { return Ok(None) };
    if is_spoiled.load(Relaxed) {
        return Ok(Some(name));
    }
    let launched = Vec::from_iter(lock(launched).iter().cloned());
    let why = if !super::is_emulated() {
        "only the emulator can spoil a kernel: add --device=cpu".into()
    } else if launched.contains(name) {
        format!("`{name}` has no result to spoil")
    } else if launched.is_empty() {
        "no kernel was launched".into()
    } else {
        format!("no kernel `{name}` was launched, only `{}`", launched.join("`, `"))
    };
    Err(format!("{VARIABLE}: {why}"))
}

/// Whether the memory must report writes.
pub fn is_asked() -> bool {
    VICTIM.is_some()
}

/// A launch is starting. Traces it if the variable says so, and returns what is to run it in its place.
pub fn victim(kernel: &Kernel, launch: &Launch) -> Option<&'static Victim> {
    if env::var_os("CUDA_SAMPLES_EMULATOR_TRACE").is_some_and(|value| !value.is_empty()) {
        // It is one write, so that the lines of several processes do not mix.
        let line = format!("launch: {} {:?} {:?}\n", kernel.name(), launch.grid, launch.block);
        eprint!("{line}");
    }
    let victim = VICTIM.as_ref()?;
    lock(&victim.launched).insert(kernel.name().into());
    (victim.name == kernel.name()).then_some(victim)
}

/// A spoiled index may stop a later kernel, but a GPU might not, and the check must notice.
pub fn hides_faults() -> bool {
    VICTIM.as_ref().is_some_and(|victim| victim.is_spoiled.load(Relaxed))
}

impl Victim {
    /// Runs the kernel, and then changes the first value that it wrote in each allocation. What it
    /// prints is lost, and so is a fault. Returns the grids that it has launched.
    pub fn launch(
        &self,
        kernel: &Kernel,
        plain: Launch,
        memory: &Memory,
    ) -> Result<Vec<Request>, LaunchError> {
        let firsts = Mutex::new(BTreeMap::new());
        let note = |write: Write| {
            let place = (write.address, write.bytes);
            let mut firsts = lock(&firsts);
            let first = firsts.entry((write.is_atomic, write.allocation)).or_insert(place);
            *first = place.min(*first);
        };
        let lose = |_: &[u8]| self.is_spoiled.store(true, Relaxed);
        let mut launch = plain;
        launch.print = &lose;
        launch.on_write = Some(&note);
        let mut children = Vec::new();
        match kernel.launch_alone(&launch) {
            Ok((_, launched)) => children = launched,
            Err(LaunchError::Fault(_)) => self.is_spoiled.store(true, Relaxed),
            Err(invalid) => return Err(invalid),
        }

        // Beside plain results, an atomic is most likely a barrier, and spoiling that would only hang.
        let mut firsts = lock(&firsts);
        let has_plain = firsts.keys().any(|(is_atomic, _)| !is_atomic);
        firsts.retain(|(is_atomic, _), _| !(*is_atomic && has_plain));
        for &(address, bytes) in firsts.values() {
            let mut value = vec![0; bytes as usize];
            // A block of the kernel's heap may have been freed by now.
            if memory.read(address, &mut value).is_ok() {
                spoil(&mut value);
                self.is_spoiled.fetch_or(memory.write(address, &value).is_ok(), Relaxed);
            }
        }
        Ok(children)
    }
}

/// Moves a value far from where it was, be it an integer, a float or a vector of them.
///
/// A float stays finite and near its size, so that it tries the tolerance and not the test for NaN.
/// It moves away from zero, so that a second launch does not undo it, and a zero moves too.
fn spoil(value: &mut [u8]) {
    /// Over 2, so that it is over 1 as the top of an `f64` too. None of its bytes is zero, so the
    /// narrow values in a word change as well.
    const STEP: f32 = 2.345_678;
    let (words, narrow) = value.as_chunks_mut::<4>();
    for word in words {
        let float = f32::from_le_bytes(*word);
        let moved = float + (STEP * float.abs().max(1.0)).copysign(float);
        *word = if moved.is_finite() { moved } else { STEP }.to_le_bytes();
    }
    narrow.iter_mut().for_each(|byte| *byte = byte.wrapping_add(0x31));
}

#[cfg(test)]
mod tests {
    fn spoiled<const N: usize>(mut bytes: [u8; N]) -> [u8; N] {
        super::spoil(&mut bytes);
        bytes
    }

    #[test]
    fn a_value_of_any_type_ends_far_from_where_it_was() {
        for value in [0.0, -0.0, 1e-30, 0.5, -1.0, 255.0, -3e9, 3e38f64] {
            let single = f32::from_le_bytes(spoiled((value as f32).to_le_bytes()));
            for got in [single.into(), f64::from_le_bytes(spoiled(value.to_le_bytes()))] {
                let least = 0.5 * value.abs().max(2.0);
                assert!(got.is_finite() && (got - value).abs() > least, "{value} became {got}");
            }
        }
        for value in [0, 1, -1, i32::MIN, i32::MAX] {
            assert_ne!(i32::from_le_bytes(spoiled(value.to_le_bytes())), value);
        }
        assert_eq!(spoiled([0, 0xff]), [0x31, 0x30]);
    }
}
