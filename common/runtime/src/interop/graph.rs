//! Graphs: work that is described once, and then launched as a whole with one call.

use crate::{
    Error, Result,
    launch::{Encoding, Passed},
    module::Loaded,
    raw,
};
use cust::{
    stream::Stream,
    sys::{self, CUgraph, CUgraphExec, CUgraphNode, CUstreamCaptureMode},
};
use driver::watch::{self, Watch};
use std::{cell::RefCell, marker::PhantomData, ptr};

thread_local! {
    /// For each capture in progress, the modules and buffers of its launches so far.
    static CAPTURES: RefCell<Vec<Vec<Watch>>> = const { RefCell::new(Vec::new()) };
}

/// Whether this thread is inside [`Graph::capture`].
pub fn is_capturing() -> bool {
    CAPTURES.with_borrow(|captures| !captures.is_empty())
}

pub(super) fn note_launch(module: Loaded, arguments: &[Passed]) {
    let addresses = arguments.iter().filter_map(|argument| match *argument.encoding {
        Encoding::Itself => None,
        Encoding::Pointer(address)
        | Encoding::Slice(address, _)
        | Encoding::Output([address, _])
        | Encoding::Output2d([address, ..], _) => Some(address),
    });
    note_uses(addresses.chain([module.handle.addr() as u64]));
}

/// Has the captures in progress depend on these allocations or modules.
pub(super) fn note_uses(used: impl Iterator<Item = u64> + Clone) {
    CAPTURES.with_borrow_mut(|captures| {
        captures.iter_mut().for_each(|uses| uses.extend(used.clone().map(Watch::new)));
    });
}

/// Pieces of work, and which must wait for which.
///
/// It keeps what its closures have borrowed, because their launches and copies happen only when it is
/// replayed. Whoever writes those `unsafe` calls vouches for each replay. A replay is refused once a
/// buffer or the module of a captured [`launch!`](crate::launch!) has been dropped.
#[derive(Debug)]
pub struct Graph<'work> {
    handle: CUgraph,
    nodes: Vec<CUgraphNode>,
    uses: Vec<Watch>,
    work: PhantomData<&'work mut &'work ()>,
}

/// One piece of a [`Graph`].
#[derive(Clone, Copy, Debug)]
pub struct Node(CUgraphNode);

impl<'work> Graph<'work> {
    fn unmade() -> Self {
        Self { handle: ptr::null_mut(), nodes: Vec::new(), uses: Vec::new(), work: PhantomData }
    }

    /// One with no work yet.
    pub fn new() -> Result<Self> {
        let mut graph = Self::unmade();
        // SAFETY: the handle is an out-parameter.
        raw(unsafe { sys::cuGraphCreate(&mut graph.handle, 0) }).map(|()| graph)
    }

    /// Records what `work` puts on `stream`, in place of running it.
    pub fn capture(stream: &Stream, work: impl FnOnce() -> Result + 'work) -> Result<Self> {
        let mut graph = Self::unmade();
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: the stream exists.
        raw(unsafe { sys::cuStreamBeginCapture_v2(stream.as_inner(), mode) })?;
        CAPTURES.with_borrow_mut(|captures| captures.push(Vec::new()));
        let outcome = work();
        graph.uses = CAPTURES.with_borrow_mut(Vec::pop).unwrap_or_default();
        // SAFETY: the handle is an out-parameter. The capture ends even if the work failed.
        let ending = raw(unsafe { sys::cuStreamEndCapture(stream.as_inner(), &mut graph.handle) });
        outcome.and(ending).map(|()| graph)
    }

    /// Adds `part`, which then waits for the nodes in `after` and for no others.
    pub fn add(&mut self, part: Self, after: &[Node]) -> Result<Node> {
        let after: Vec<CUgraphNode> = after.iter().map(|node| node.0).collect();
        if !after.iter().all(|node| self.nodes.contains(node)) {
            return Err(Error::new("a node can wait only for nodes of its own graph"));
        }
        let mut node = ptr::null_mut();
        // SAFETY: the list has that many of this graph's nodes. The driver copies `part`.
        raw(unsafe {
            sys::cuGraphAddChildGraphNode(
                &mut node,
                self.handle,
                after.as_ptr(),
                after.len(),
                part.handle,
            )
        })?;
        self.nodes.push(node);
        self.uses.extend_from_slice(&part.uses);
        Ok(Node(node))
    }

    /// Does once, for all replays, the checks and preparations that each launch would need.
    pub fn instantiate(&self) -> Result<GraphExec<'work>> {
        let mut replay = GraphExec(ptr::null_mut(), self.uses.clone(), PhantomData);
        // SAFETY: the handle is an out-parameter.
        raw(unsafe { sys::cuGraphInstantiateWithFlags(&mut replay.0, self.handle, 0) })
            .map(|()| replay)
    }
}

impl Drop for Graph<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: nothing else has the handle, and a `GraphExec` does not need it.
            unsafe { sys::cuGraphDestroy(self.handle) };
        }
    }
}

/// A [`Graph`] that is ready to run.
#[derive(Debug)]
pub struct GraphExec<'work>(CUgraphExec, Vec<Watch>, PhantomData<&'work ()>);

impl GraphExec<'_> {
    /// Queues all of its work.
    pub fn launch(&self, stream: &Stream) -> Result {
        // SAFETY: both exist, and so does all that the work has borrowed or launched with.
        let launch = || raw(unsafe { sys::cuGraphLaunch(self.0, stream.as_inner()) });
        watch::while_alive(&self.1, launch).unwrap_or_else(|| {
            Err(Error::new(
                "cannot launch the graph: a buffer or a module that it uses has been dropped",
            ))
        })
    }
}

impl Drop for GraphExec<'_> {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: nothing else has the handle. The driver lets a launch in progress finish.
            unsafe { sys::cuGraphExecDestroy(self.0) };
        }
    }
}
