//! Graphs: work that is described once, and then launched as a whole with one call.

use crate::{Error, Result, raw};
use cust::{
    stream::Stream,
    sys::{self, CUgraph, CUgraphExec, CUgraphNode, CUstreamCaptureMode},
};
use std::{marker::PhantomData, ptr};

/// Pieces of work, and which must wait for which.
///
/// It keeps what its closures have borrowed, because their launches and copies happen only when it is
/// replayed. Whoever writes those `unsafe` calls vouches for each replay.
#[derive(Debug)]
pub struct Graph<'work> {
    handle: CUgraph,
    nodes: Vec<CUgraphNode>,
    work: PhantomData<&'work mut &'work ()>,
}

/// One piece of a [`Graph`].
#[derive(Clone, Copy, Debug)]
pub struct Node(CUgraphNode);

impl<'work> Graph<'work> {
    /// One with no work yet.
    pub fn new() -> Result<Self> {
        let mut graph = Self { handle: ptr::null_mut(), nodes: Vec::new(), work: PhantomData };
        // SAFETY: the handle is a place for the answer.
        raw(unsafe { sys::cuGraphCreate(&mut graph.handle, 0) }).map(|()| graph)
    }

    /// Records what `work` puts on `stream`, in place of running it.
    pub fn capture(stream: &Stream, work: impl FnOnce() -> Result + 'work) -> Result<Self> {
        let mut graph = Self { handle: ptr::null_mut(), nodes: Vec::new(), work: PhantomData };
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: the stream exists.
        raw(unsafe { sys::cuStreamBeginCapture_v2(stream.as_inner(), mode) })?;
        let outcome = work();
        // SAFETY: the handle is a place for the answer. The capture ends even if the work failed.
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
        Ok(Node(node))
    }

    /// Does once, for all replays, the checks and preparations that each launch would need.
    pub fn instantiate(&self) -> Result<Replay<'work>> {
        let mut replay = Replay(ptr::null_mut(), PhantomData);
        // SAFETY: the handle is a place for the answer.
        raw(unsafe { sys::cuGraphInstantiateWithFlags(&mut replay.0, self.handle, 0) })
            .map(|()| replay)
    }
}

impl Drop for Graph<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: nothing else has the handle, and a `Replay` does not need it.
            unsafe { sys::cuGraphDestroy(self.handle) };
        }
    }
}

/// A [`Graph`] that is ready to run.
#[derive(Debug)]
pub struct Replay<'work>(CUgraphExec, PhantomData<&'work ()>);

impl Replay<'_> {
    /// Queues all of its work.
    pub fn launch(&self, stream: &Stream) -> Result {
        // SAFETY: both exist, and so does all that the work has borrowed.
        raw(unsafe { sys::cuGraphLaunch(self.0, stream.as_inner()) })
    }
}

impl Drop for Replay<'_> {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: nothing else has the handle. The driver lets a launch in progress finish.
            unsafe { sys::cuGraphExecDestroy(self.0) };
        }
    }
}
