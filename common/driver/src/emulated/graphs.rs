//! Graphs. One is a list of work, in an order that suits its dependencies: that in which it was added.

use super::{Answer, Refusal, emulate, invalid, state::Machine};
use crate::sys::{CUstreamCaptureStatus as Status, *};
use std::{ffi::c_ulonglong, slice, sync::Arc};

/// What a call on a stream does, once it has taken its arguments.
pub type Work = Arc<dyn Fn(&Machine) -> Answer + Send + Sync>;

#[derive(Clone, Default)]
pub struct Graph {
    work: Vec<Work>,
    nodes: Vec<usize>,
}

impl Machine {
    /// Does the work now, unless the stream is being captured.
    pub(super) fn enqueue(
        &self,
        stream: CUstream,
        work: impl Fn(&Machine) -> Answer + Send + Sync + 'static,
    ) -> Answer {
        if !self.is_capturing(stream)? {
            return work(self);
        }
        self.streams
            .with(stream, |stream| stream.capture.get_or_insert_default().work.push(Arc::new(work)))
    }

    pub(super) fn is_capturing(&self, stream: CUstream) -> Answer<bool> {
        self.stream_flags(stream)?;
        Ok(self.streams.with(stream, |stream| stream.capture.is_some()).unwrap_or(false))
    }
}

fn illegal<T>(why: &str) -> Answer<T> {
    Err(Refusal(CUresult::CUDA_ERROR_ILLEGAL_STATE, why.into()))
}

emulate! {
    machine;
    cuStreamBeginCapture_v2(stream: CUstream, _mode: CUstreamCaptureMode) {
        if machine.is_capturing(stream)? {
            return illegal("the stream is being captured already");
        }
        machine.streams.with(stream, |stream| stream.capture = Some(Graph::default()))
    }
    cuStreamEndCapture(stream: CUstream, graph: CUgraph => out) {
        match machine.streams.with(stream, |stream| stream.capture.take())? {
            Some(captured) => graph.set(machine.graphs.insert(captured)),
            None => illegal("the stream is not being captured"),
        }
    }
    cuStreamIsCapturing(stream: CUstream, status: CUstreamCaptureStatus => out) {
        status.set(if machine.is_capturing(stream)? { Status::CU_STREAM_CAPTURE_STATUS_ACTIVE } else { Status::CU_STREAM_CAPTURE_STATUS_NONE })
    }

    cuGraphCreate(graph: CUgraph => out, _flags: std::ffi::c_uint) { graph.set(machine.graphs.insert(Graph::default())) }
    cuGraphDestroy(graph: CUgraph) { machine.graphs.remove(graph).map(drop) }
    cuGraphAddChildGraphNode(node: CUgraphNode => out, graph: CUgraph, after: *const CUgraphNode, count: usize, child: CUgraph) {
        // SAFETY: the caller passes that many.
        let after = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(after, count) } };
        let (child, handle) = (machine.graphs.get(child)?, super::state::new_handle());
        machine.graphs.with(graph, |graph| {
            if !after.iter().all(|node| graph.nodes.contains(&node.addr())) {
                return invalid("a dependency is not in the graph");
            }
            graph.work.extend(child.work);
            graph.nodes.push(handle);
            node.set(std::ptr::without_provenance_mut(handle))
        })?
    }
    cuGraphInstantiateWithFlags(replay: CUgraphExec => out, graph: CUgraph, _flags: c_ulonglong) {
        replay.set(machine.replays.insert(machine.graphs.get(graph)?))
    }
    cuGraphExecDestroy(replay: CUgraphExec) { machine.replays.remove(replay).map(drop) }
    cuGraphLaunch(replay: CUgraphExec, stream: CUstream) {
        machine.require_stream(stream)?;
        machine.replays.get(replay)?.work.iter().try_for_each(|work| work(machine))
    }
}
