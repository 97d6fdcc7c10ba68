//! Knows where each kernel's PTX is, and has the driver compile it when it is first needed.

use algorithms::Algorithm;
use gpu_runtime::{AsGpu, Error, Gpu, Kernel, Module, Result, launch::Source, library};
use std::{any::type_name, fmt, sync::OnceLock};

const NOTE: &str = "// kernel ";
const ENTRY: &str = "\n.visible .entry ";

/// The primitives' kernels on one device. Each is compiled when a [`Queue`](crate::Queue) first uses it,
/// and is then kept, so make one of these for a device and share it.
pub struct Primitives<'gpu> {
    pub(crate) gpu: &'gpu Gpu,
    entries: Vec<Entry<'gpu>>,
}

struct Entry<'ptx> {
    symbol: &'ptx str,
    /// The Rust function, in ASCII.
    path: &'ptx str,
    ptx: &'ptx str,
    module: OnceLock<Module>,
}

impl<'gpu> Primitives<'gpu> {
    /// Those for the built-in numbers.
    pub fn load(gpu: &'gpu impl AsGpu) -> Result<Self> {
        let none = Self { gpu: gpu.as_gpu(), entries: Vec::new() };
        Ok(none.with(gpu_runtime::ptx!(primitives_kernels)))
    }

    /// Adds those that `algorithms::instances!` has made in a kernel crate: `with(ptx!(my_kernels))`.
    #[must_use]
    pub fn with(mut self, ptx: &'gpu str) -> Self {
        let heading = ptx.split(ENTRY).next().unwrap_or_default();
        self.entries.extend(heading.lines().filter_map(|line| {
            let mut words = line.strip_prefix(NOTE)?.splitn(7, ' ');
            Some(Entry { symbol: words.next()?, path: words.last()?, ptx, module: OnceLock::new() })
        }));
        self
    }

    /// The kernel that `instances!` has made for `A`.
    pub(crate) fn instance<A: Algorithm>(&self) -> Result<Kernel<'_, ()>> {
        self.instance_named(type_name::<A>())
    }

    fn instance_named(&self, algorithm: &str) -> Result<Kernel<'_, ()>> {
        let ending = format!("::primitive<{}>", algorithm.escape_default());
        let Some(entry) = self.entries.iter().find(|entry| entry.path.ends_with(&ending)) else {
            let written = without_modules(algorithm);
            return Err(Error::new(format!(
                "there is no kernel for `{written}`: put `algorithms::instances!({written});` in your \
                 kernel crate, and pass its `ptx!` to `Primitives::with`"
            )));
        };
        Kernel::with_symbol(entry.module(self.gpu)?.loaded(), entry.symbol)
    }

    /// The module of one of this crate's plain kernels.
    pub(crate) fn module_of<F>(&self, _kernel: F) -> Result<&Module> {
        let entry = self.entries.iter().find(|entry| entry.path == type_name::<F>());
        entry.ok_or_else(|| Error::new(format!("no kernel {}", type_name::<F>())))?.module(self.gpu)
    }
}

impl Entry<'_> {
    fn module(&self, gpu: &Gpu) -> Result<&Module> {
        if let Some(module) = self.module.get() {
            return Ok(module);
        }
        let _entered = gpu.enter()?;
        library::beside_capture(|| {
            let module = gpu.module(&only(self.symbol, self.ptx))?;
            Ok(self.module.get_or_init(|| module))
        })
    }
}

/// A module without its other kernels. What lies between the kernels stays, since this one may use it.
fn only(symbol: &str, ptx: &str) -> String {
    let mut pieces = ptx.split(ENTRY);
    let mut kept = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        if piece.strip_prefix(symbol).is_some_and(|rest| rest.starts_with('(')) {
            kept.extend([ENTRY, piece]);
        } else {
            // The code generator ends a function with an empty line and a brace.
            kept.extend(["\n", piece.split_once("\n\n}").map_or("", |(_, after)| after)]);
        }
    }
    kept
}

/// A type's name, as it is written where everything has been imported.
fn without_modules(name: &str) -> String {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    name.split_inclusive(|c| !is_in_path(c)).filter_map(|path| path.rsplit("::").next()).collect()
}

impl fmt::Debug for Primitives<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let compiled = self.entries.iter().filter(|entry| entry.module.get().is_some());
        let compiled: Vec<_> = compiled.map(|entry| entry.symbol).collect();
        f.debug_struct("Primitives").field("compiled", &compiled).finish_non_exhaustive()
    }
}
