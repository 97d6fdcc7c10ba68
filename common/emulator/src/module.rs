//! Loaded modules, and the launch of their kernels.

use crate::{
    Fault, Kind, Memory, PtxError, Settings, Turn,
    code::{Entry, Function, Program, SHARED_SPACING},
    fault::triple,
    limits, lower, ptx,
    run::{Progress, Request, Running},
};
use std::{collections::HashMap, fmt, io::Write as _, sync::Arc, time::Duration};

/// A time limit and Ctrl-C take effect within about this long.
const SLICE: Duration = Duration::from_millis(100);

/// A module's variables in global and constant memory, which are freed with it.
pub(crate) struct Globals {
    pub memory: Memory,
    pub device: u32,
    /// Each one's address and size.
    pub places: HashMap<String, (u64, u64)>,
}

impl Drop for Globals {
    fn drop(&mut self) {
        for (address, _) in self.places.values() {
            let _ = self.memory.free(*address, &[Kind::Variable, Kind::Constant]);
        }
    }
}

/// PTX that is ready to run on one device. Clones refer to the same module.
#[derive(Clone)]
pub struct Module {
    program: Arc<Program>,
    globals: Arc<Globals>,
}

impl Module {
    /// Parses and lowers `ptx`. An instruction that the emulator lacks is an error, even if no
    /// thread would reach it. Several modules' texts, one after another, are linked into one.
    pub fn load(memory: &Memory, device: u32, ptx: &str) -> Result<Self, PtxError> {
        let mut globals = Globals { memory: memory.clone(), device, places: HashMap::new() };
        let program = lower::lower(&ptx::parse(ptx, &memory.settings().card)?, &mut globals)?;
        Ok(Self { program: program.into(), globals: globals.into() })
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Option<Kernel> {
        let program = &self.program;
        let entry = program
            .entries
            .iter()
            .position(|entry| program.functions[entry.function].name == name)?;
        Some(Kernel { module: self.clone(), entry })
    }

    /// The address and size of a variable in global or constant memory.
    pub fn global(&self, name: &str) -> Option<(u64, u64)> {
        self.globals.places.get(name).copied()
    }
}

/// How to run a kernel.
#[non_exhaustive]
pub struct Launch<'a> {
    /// The grid's x, y and z.
    pub grid: [u32; 3],
    /// The block's x, y and z.
    pub block: [u32; 3],
    /// A cluster's x, y and z, in blocks, unless the kernel has its own or there are none.
    pub cluster: Option<[u32; 3]>,
    /// The bytes of each parameter.
    pub arguments: &'a [&'a [u8]],
    /// The dynamic shared memory of a block.
    pub shared_bytes: u32,
    /// The most shared memory that a block may have, static and dynamic together.
    pub shared_limit: u32,
    /// Takes what the kernel prints.
    pub print: &'a (dyn Fn(&[u8]) + Sync),
    /// If the memory is sanitized, hears of each write to global memory.
    pub on_write: Option<&'a (dyn Fn(Write) + Sync)>,
    /// Whether to count for [`Running::profile`].
    #[doc(hidden)]
    pub is_profiled: bool,
    /// How many grids it may launch.
    #[doc(hidden)]
    pub max_children: usize,
}

/// One thread's write to global memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Write {
    /// Where its allocation starts.
    pub allocation: u64,
    /// Where it starts.
    pub address: u64,
    /// Its size.
    pub bytes: u32,
    /// Whether it is atomic or volatile.
    pub is_atomic: bool,
}

impl<'a> Launch<'a> {
    /// With no dynamic shared memory, printing to stdout.
    pub fn new(grid: [u32; 3], block: [u32; 3], arguments: &'a [&'a [u8]]) -> Self {
        let print = &|text: &[u8]| drop(std::io::stdout().write_all(text));
        Self {
            grid,
            block,
            cluster: None,
            arguments,
            shared_bytes: 0,
            shared_limit: limits::SHARED_BYTES,
            print,
            on_write: None,
            is_profiled: false,
            max_children: limits::PENDING_LAUNCHES,
        }
    }
}

/// Why a kernel did not run to its end.
#[derive(Debug)]
pub enum LaunchError {
    /// It did not start: the launch passes a limit, which the text names.
    Invalid(String),
    /// It did something wrong.
    Fault(Box<Fault>),
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(why) => f.write_str(why),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for LaunchError {}

/// One of a module's kernels.
#[derive(Clone)]
pub struct Kernel {
    module: Module,
    entry: usize,
}

impl Kernel {
    pub(crate) fn program(&self) -> &Program {
        &self.module.program
    }

    pub(crate) fn shared_program(&self) -> Arc<Program> {
        self.module.program.clone()
    }

    pub(crate) fn globals(&self) -> &Globals {
        &self.module.globals
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.globals().memory.settings()
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.program().entries[self.entry]
    }

    pub(crate) fn function(&self) -> &Function {
        &self.program().functions[self.entry().function]
    }

    /// The kernel of its module that is the function with this number.
    pub(crate) fn sibling(&self, function: usize) -> Option<Self> {
        let entry = self.program().entries.iter().position(|entry| entry.function == function)?;
        Some(Self { module: self.module.clone(), entry })
    }

    /// The size of a launch's clusters. Without any, each block is one.
    pub(crate) fn cluster(&self, launch: &Launch) -> [u32; 3] {
        launch.cluster.or(self.entry().required_cluster).unwrap_or([1; 3])
    }

    /// Its entry point's name.
    pub fn name(&self) -> &str {
        &self.function().name
    }

    /// The size of each parameter.
    pub fn parameter_sizes(&self) -> impl Iterator<Item = usize> {
        self.function().parameters.iter().map(ExactSizeIterator::len)
    }

    /// Its static shared memory.
    pub fn shared_bytes(&self) -> u32 {
        self.entry().shared_bytes
    }

    /// The local memory of each thread, not counting the functions that it calls.
    pub fn local_bytes(&self) -> u32 {
        self.function().frame_bytes
    }

    /// The most threads that its blocks may have.
    pub fn max_threads(&self) -> u32 {
        self.entry().max_threads
    }

    /// How many blocks of this size a multiprocessor holds at once.
    pub fn occupancy(&self, threads: u32, dynamic_shared_bytes: u32) -> u32 {
        if threads == 0 || threads > self.max_threads() {
            return 0;
        }
        let card = &self.settings().card;
        let by_threads = card.multiprocessor_threads / threads.next_multiple_of(32);
        let fixed_bytes = self.shared_bytes() + card.reserved_shared_bytes();
        let by_memory = card.multiprocessor_shared_bytes
            / fixed_bytes.saturating_add(dynamic_shared_bytes).max(1);
        by_threads.min(by_memory).min(card.multiprocessor_blocks)
    }

    /// Runs the kernel to its end, with any that it launches, and returns how many instructions their threads
    /// executed in all.
    pub fn launch(&self, launch: &Launch) -> Result<u64, LaunchError> {
        let (mut total, mut pending) = self.launch_alone(launch)?;
        pending.reverse();
        while let Some(child) = pending.pop() {
            let (print, on_write) = (launch.print, launch.on_write);
            let (executed, children) = child
                .as_launch(|own| child.kernel.launch_alone(&Launch { print, on_write, ..own }))?;
            total += executed;
            pending.extend(children.into_iter().rev());
        }
        Ok(total)
    }

    /// [`Kernel::launch`], which returns the launches that the kernel makes in place of running them.
    #[doc(hidden)]
    pub fn launch_alone(&self, launch: &Launch) -> Result<(u64, Vec<Request>), LaunchError> {
        let mut running = self.start(launch, None)?;
        loop {
            let progress = running.resume(launch, SLICE).map_err(LaunchError::Fault)?;
            if let Progress::Finished(executed) = progress {
                return Ok((
                    executed,
                    running.into_children().into_iter().map(|(child, _)| child).collect(),
                ));
            }
        }
    }

    /// Checks a launch, and prepares it to be run in time slices. Without a `turn` it follows all other work.
    #[doc(hidden)]
    pub fn start(&self, launch: &Launch, turn: Option<Arc<Turn>>) -> Result<Running, LaunchError> {
        self.check(launch).map_err(LaunchError::Invalid)?;
        Ok(Running::new(self, launch, turn))
    }

    /// Says which limit a launch passes, if any.
    #[doc(hidden)]
    pub fn check(&self, launch: &Launch) -> Result<(), String> {
        for (what, size, limit) in
            [("grid", launch.grid, limits::GRID), ("block", launch.block, limits::BLOCK)]
        {
            if size.iter().zip(limit).any(|(size, limit)| !(1..=limit).contains(size)) {
                return Err(format!(
                    "the {what} is {}; it must be from (1, 1, 1) to {}",
                    triple(size),
                    triple(limit)
                ));
            }
        }
        let (name, threads) = (&self.function().name, launch.block.iter().product::<u32>());
        if threads > self.max_threads() {
            return Err(format!(
                "the block has {threads} threads; the limit of `{name}` is {}",
                self.max_threads()
            ));
        }
        if let Some(required) =
            self.entry().required_block.filter(|&it| it != launch.block.map(u64::from))
        {
            return Err(format!("`{name}` needs a block of {required:?}"));
        }
        let shared = u64::from(self.shared_bytes()) + u64::from(launch.shared_bytes);
        let limit = launch
            .shared_limit
            .max(self.shared_bytes())
            .min(self.settings().card.shared_bytes_opt_in());
        if shared > limit.into() {
            return Err(format!(
                "the block needs {shared} bytes of shared memory; the limit is {limit}"
            ));
        }
        if !self.parameter_sizes().eq(launch.arguments.iter().map(|argument| argument.len())) {
            return Err(format!("the arguments do not match the parameters of `{name}`"));
        }
        self.check_cluster(launch)
    }

    fn check_cluster(&self, launch: &Launch) -> Result<(), String> {
        let (cluster, card) = (self.cluster(launch), &self.settings().card);
        let blocks = cluster.into_iter().fold(1, u32::saturating_mul);
        let segments = (u64::from(blocks) + 1) * self.program().segments.len() as u64;
        let why = if self.entry().required_cluster.is_some_and(|it| it != cluster) {
            "the kernel is built for another size".into()
        } else if blocks == 1 {
            return Ok(());
        } else if card.target < 90 {
            format!("{card} has no clusters")
        } else if !(1..=limits::CLUSTER_BLOCKS).contains(&blocks) {
            format!("it must have from 1 to {} blocks", limits::CLUSTER_BLOCKS)
        } else if launch.grid.iter().zip(cluster).any(|(grid, side)| grid % side != 0) {
            format!("the grid, {}, must be a multiple of it", triple(launch.grid))
        } else if segments * SHARED_SPACING > 1 << 32 {
            "the module has too many shared variables for the emulator to give each an address"
                .into()
        } else {
            return Ok(());
        };
        Err(format!("the cluster is {}; {why}", triple(cluster)))
    }
}
