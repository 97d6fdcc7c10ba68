//! Launches from the device.
//!
//! A child grid runs once its parent has ended, which a GPU may do too. The sanitizer still orders it
//! only after what its launching thread had seen.

use super::Lanes;
use crate::{
    FaultKind, Kernel, Kind, Launch, Turn,
    code::window,
    fault::{Step, Trouble},
    limits,
    sanitizer::{Clock, Horizon, PARENT},
};
use std::{
    collections::HashMap,
    sync::{
        Arc, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

// The device runtime's streams, besides a block's own, and its errors.
const TAIL: u64 = 3;
const FIRE_AND_FORGET: u64 = 4;
const INVALID_CONFIGURATION: u64 = 9;
const PENDING_COUNT_EXCEEDED: u64 = 69;

/// A kernel with all that it was launched with.
pub struct Request {
    /// What is to run.
    pub kernel: Kernel,
    /// The grid and the block.
    pub sizes: [[u32; 3]; 2],
    /// As in [`Launch`].
    pub cluster: Option<[u32; 3]>,
    /// The dynamic shared memory of a block.
    pub shared_bytes: u32,
    /// As in [`Launch`].
    pub shared_limit: u32,
    /// The bytes of each parameter.
    pub arguments: Vec<Vec<u8>>,
}

impl Request {
    /// Lends it out as a [`Launch`].
    pub fn as_launch<T>(&self, action: impl FnOnce(Launch) -> T) -> T {
        let arguments: Vec<&[u8]> = self.arguments.iter().map(Vec::as_slice).collect();
        let mut launch = Launch::new(self.sizes[0], self.sizes[1], &arguments);
        (launch.shared_bytes, launch.shared_limit) = (self.shared_bytes, self.shared_limit);
        launch.cluster = self.cluster;
        action(launch)
    }
}

struct Child {
    request: Request,
    stream: u64,
    parent_block: u64,
    known: Clock,
}

/// What one grid has launched.
#[derive(Default)]
pub struct Children {
    /// Those whose arguments are being written, by the address of their buffer.
    prepared: HashMap<u64, Request>,
    launched: Vec<Child>,
}

impl Children {
    /// Each with its turn within its `parent`'s, in an order in which they can run one after another.
    pub fn in_order(
        mut self,
        name: &str,
        parent: Option<&Arc<Turn>>,
    ) -> Vec<(Request, Option<Arc<Turn>>)> {
        /// Far above the driver's timelines.
        static NEXT_TIMELINE: AtomicU64 = AtomicU64::new(1 << 62);
        self.launched.sort_by_key(|child| (child.stream == TAIL, child.parent_block));
        let (mut streams, mut all) = (HashMap::new(), Horizon([(PARENT, 0)].into()));
        let with_turn = |(position, child): (u64, Child)| {
            let (stream, place) = match child.stream {
                TAIL => (0, "the tail launch stream"),
                FIRE_AND_FORGET => (position, "the fire-and-forget stream"),
                _ => (child.parent_block, "a block's stream"),
            };
            let turn = parent.map(|parent| {
                let opened = || (NEXT_TIMELINE.fetch_add(1, Relaxed), Clock::default());
                let (timeline, known) =
                    streams.entry((child.stream, stream)).or_insert_with(opened);
                known.join(&child.known);
                let after = match child.stream {
                    TAIL => all.clone(),
                    _ => Horizon([(*timeline, position - 1)].into()),
                };
                all.0.insert(*timeline, position);
                let inner = Turn::new(*timeline, position, after, format!("{place} of `{name}`"));
                Arc::new(parent.nest(inner.knowing(known.clone())))
            });
            (child.request, turn)
        };
        (1..).zip(self.launched).map(with_turn).collect()
    }
}

impl Lanes<'_> {
    fn children(&self) -> MutexGuard<'_, Children> {
        self.grid.shared.children.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `cudaGetParameterBufferV2`. Each size is a `dim3`.
    pub(super) fn prepare_launch(
        &mut self,
        lane: usize,
        [function, grid, block, shared]: [u128; 4],
    ) -> Step<u64> {
        let Some(kernel) =
            self.grid.kernel.sibling((function as u64).wrapping_sub(window::FUNCTION) as usize)
        else {
            let what = format!("a launch of {function:#x}, which is not a kernel");
            return Err(Trouble::new(FaultKind::BadTarget, lane, what));
        };
        let (globals, bytes) =
            (kernel.globals(), kernel.function().parameters.last().map_or(1, |it| it.end));
        let allocated = globals.memory.allocate_named(
            globals.device,
            Kind::Variable,
            bytes.into(),
            Some("arguments"),
        );
        let Some(buffer) = allocated else { return Ok(0) };
        let sizes = [grid, block].map(|size| [0, 32, 64].map(|shift| (size >> shift) as u32));
        let (shared_bytes, shared_limit) = (shared as u32, limits::SHARED_BYTES);
        let request = Request {
            kernel,
            sizes,
            cluster: None,
            shared_bytes,
            shared_limit,
            arguments: Vec::new(),
        };
        self.children().prepared.insert(buffer, request);
        Ok(buffer)
    }

    /// `cudaLaunchDeviceV2`.
    pub(super) fn launch_child(&mut self, lane: usize, buffer: u64, stream: u64) -> Step<u64> {
        let trouble = |what: &str| Trouble::new(FaultKind::IllegalAddress, lane, what);
        if ![0, TAIL, FIRE_AND_FORGET].contains(&stream) {
            return Err(trouble("a launch in a stream that the device does not have"));
        }
        let prepared = self.children().prepared.remove(&buffer);
        let mut request = prepared.ok_or_else(|| trouble("a launch with no parameter buffer"))?;
        let memory = &self.grid.kernel.globals().memory;
        for place in &request.kernel.function().parameters {
            let mut argument = vec![0; place.len()];
            memory
                .read(buffer + u64::from(place.start), &mut argument)
                .map_err(|why| trouble(&why.to_string()))?;
            request.arguments.push(argument);
        }
        memory.free(buffer, &[Kind::Variable]).map_err(|why| trouble(&why.to_string()))?;
        if request.as_launch(|launch| request.kernel.check(&launch)).is_err() {
            return Ok(INVALID_CONFIGURATION);
        }

        let known = self.released(1 << lane);
        let (parent_block, mut children) = (self.block.number, self.children());
        if children.launched.len() >= self.grid.launch.max_children {
            return Ok(PENDING_COUNT_EXCEEDED);
        }
        children.launched.push(Child { request, stream, parent_block, known });
        Ok(0)
    }
}
