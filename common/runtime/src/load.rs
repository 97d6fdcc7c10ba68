//! Loads PTX, or says what the card or the driver lacks for it.

use crate::{Error, ErrorKind, Gpu, Result, error::check, launch_bounds};
use driver::sys::{self, CUlimit};
use std::borrow::Cow;

/// What the driver gives a thread when it cannot work its stack out from the call graph.
const DEFAULT_STACK_BYTES: usize = 1024;

/// Enough for a thread to format an `f64`.
const STACK_BYTES: usize = 8 * 1024;

impl Gpu {
    /// Has `load` compile the PTX in this device's context, once both are ready for it.
    pub(crate) fn load_with<M>(
        &self,
        ptx: &str,
        load: impl FnOnce(&str) -> Result<M>,
    ) -> Result<M> {
        let _entered = self.enter()?;
        load(&self.prepare(ptx)?).map_err(|error| match error.kind() {
            ErrorKind::Unsupported if error.code().is_none() => error,
            _ => {
                let version = directive(ptx, ".version ").unwrap_or("?");
                error.context(format!("a module of PTX {version} did not load"))
            }
        })
    }

    /// Readies the current context for a module, and returns the text to load.
    pub(crate) fn prepare<'a>(&self, ptx: &'a str) -> Result<Cow<'a, str>> {
        self.require_target(ptx)?;
        self.require_driver(ptx)?;
        if let Some(bytes) = stack_bytes(ptx) {
            let (limit, mut present) = (CUlimit::CU_LIMIT_STACK_SIZE, 0);
            // SAFETY: `present` is an out-parameter.
            check(unsafe { sys::cuCtxGetLimit(&mut present, limit) })?;
            // SAFETY: it only changes a setting.
            check(unsafe { sys::cuCtxSetLimit(limit, present.max(bytes)) }).map_err(|error| {
                error.context(format!("cannot give each thread a stack of {bytes} bytes"))
            })?;
        }
        launch_bounds::fitted(ptx, self.info())
    }

    /// Whether the card has the module's `.target`, and the driver its `.version`.
    pub fn can_load(&self, ptx: &str) -> bool {
        self.require_target(ptx).is_ok() && self.require_driver(ptx).is_ok()
    }

    fn require_target(&self, ptx: &str) -> Result {
        let Some(target) = directive(ptx, ".target sm_") else { return Ok(()) };
        let (name, (major, minor)) = (&self.info().name, self.info().capability);
        let card = 10 * major + minor;
        if self.info().is_emulator && target.ends_with(['a', 'f']) && (target, card) != ("90a", 90)
        {
            let advice = if target == "90a" {
                " as this card: set CUDA_SAMPLES_EMULATOR_CARD=sm_90"
            } else {
                ""
            };
            return Err(Error::waived(format!(
                "the emulator lacks the instructions of sm_{target}{advice}"
            )));
        }
        let runs = match target.trim_end_matches(['a', 'f']).parse::<u32>() {
            // Code for an architecture-specific target runs on no later card.
            Ok(number) if target.ends_with('a') => number == card,
            Ok(number) => number <= card,
            Err(_) => true,
        };
        if runs {
            return Ok(());
        }
        Err(Error::of(
            ErrorKind::Unavailable,
            format!(
                "the kernels are built for sm_{target}, but {name} is sm_{card}\n{}",
                diagnosis::target_advice(card)
            ),
        ))
    }

    fn require_driver(&self, ptx: &str) -> Result {
        let Some(version) = directive(ptx, ".version ") else { return Ok(()) };
        match first_cuda_with(version) {
            Some(needed) if !self.info().is_emulator && self.info().driver_version()? < needed => {
                let advice = diagnosis::driver_advice(needed);
                Err(Error::waived(format!("PTX {version} is newer than the driver\n{advice}")))
            }
            _ => Ok(()),
        }
    }
}

/// The word after `start`, on the first line that begins with that.
fn directive<'a>(ptx: &'a str, start: &str) -> Option<&'a str> {
    ptx.lines().find_map(|line| line.strip_prefix(start))?.split([' ', ',']).next()
}

/// The CUDA release that introduced a version of the PTX ISA. None of our targets predates 10.0.
fn first_cuda_with(ptx_version: &str) -> Option<(u32, u32)> {
    let (major, minor) = ptx_version.split_once('.')?;
    match (major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?) {
        (..=6, _) => None,
        // CUDA 12.6 kept PTX 8.5.
        (8, minor @ 6..) => Some((12, minor + 1)),
        (major, minor) => Some((major.checked_add(4)?, minor)),
    }
}

/// The stack that each thread needs, if the driver's default is too small.
///
/// The driver sizes it from the call graph, which a call through a pointer hides. Rust's formatting
/// makes such calls. The compiler leaves its own figure in a comment.
fn stack_bytes(ptx: &str) -> Option<usize> {
    let stated = directive(ptx, "// stack bytes: ").and_then(|it| it.parse().ok()).unwrap_or(0);
    (stated > DEFAULT_STACK_BYTES || ptx.contains(".callprototype"))
        .then(|| stated.max(STACK_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stack_grows_for_a_stated_size_or_an_indirect_call() {
        for (ptx, bytes) in [
            (".version 6.3\n", None),
            ("// stack bytes: 1024\n", None),
            (".version 6.3\n// stack bytes: 1025\n", Some(8192)),
            ("// stack bytes: 40000\n", Some(40_000)),
            ("// stack bytes: 16\np: .callprototype ()_ ();\n", Some(8192)),
            ("// stack bytes: 40000\np: .callprototype ()_ ();\n", Some(40_000)),
        ] {
            assert_eq!(stack_bytes(ptx), bytes, "{ptx}");
        }
    }

    #[test]
    fn each_ptx_version_has_its_cuda_release() {
        let releases = ["7.0", "7.8", "8.0", "8.5", "8.7", "9.0"].map(first_cuda_with);
        assert_eq!(releases, [(11, 0), (11, 8), (12, 0), (12, 5), (12, 8), (13, 0)].map(Some));
    }
}
