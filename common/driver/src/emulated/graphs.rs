//! Graphs: work with edges, each launch of which goes into the queue as it is.

use super::{
    Answer, emulate, invalid,
    queue::{Rule, Timeline},
    state::{Machine, new_handle},
    work::{Job, Work},
};
use crate::sys::*;
use emulator::Horizon;
use std::{collections::HashMap, ffi::c_ulonglong, slice, sync::Arc};

#[derive(Clone, Default)]
pub struct Graph {
    /// Each comes after those that it waits for.
    nodes: Vec<Node>,
    /// The nodes that the program has handles for.
    handles: HashMap<usize, usize>,
}

#[derive(Clone)]
struct Node {
    work: Work,
    after: Vec<usize>,
}

impl Graph {
    pub fn add(&mut self, work: Work, after: Vec<usize>) -> usize {
        self.nodes.push(Node { work, after });
        self.nodes.len() - 1
    }

    /// Whether each node is one of `tips`, or is waited for by another.
    pub fn all_precede(&self, tips: &[usize]) -> bool {
        self.leaves().all(|leaf| tips.contains(&leaf))
    }

    fn leaves(&self) -> impl Iterator<Item = usize> {
        let mut is_leaf = vec![true; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.after).for_each(|&index| is_leaf[index] = false);
        (0..self.nodes.len()).filter(move |&index| is_leaf[index])
    }

    /// Copies in a child graph, and returns a node that stands for its end.
    fn add_child(&mut self, child: &Self, after: Vec<usize>) -> usize {
        let first = self.nodes.len();
        for node in &child.nodes {
            let own: Vec<usize> = node.after.iter().map(|index| first + index).collect();
            self.add(node.work.clone(), if own.is_empty() { after.clone() } else { own });
        }
        self.add(Work::Mark(None), child.leaves().map(|leaf| first + leaf).chain(after).collect())
    }
}

/// A graph that is cut into branches, each of which is a timeline.
pub struct GraphExec {
    graph: Graph,
    branch_of: Vec<usize>,
    /// The ids of the branches.
    branches: Vec<u64>,
    /// The id of a timeline that has the end of each launch, for the next to wait for.
    launches: u64,
}

impl GraphExec {
    fn new(graph: Graph) -> Self {
        let (mut branch_of, mut tips) = (Vec::new(), Vec::new());
        for (index, node) in graph.nodes.iter().enumerate() {
            let continued = tips.iter().position(|tip| node.after.contains(tip));
            match continued {
                Some(branch) => tips[branch] = index,
                None => tips.push(index),
            }
            branch_of.push(continued.unwrap_or(tips.len() - 1));
        }
        let branches = tips.iter().map(|_| new_handle() as u64).collect();
        Self { graph, branch_of, branches, launches: new_handle() as u64 }
    }
}

impl Machine {
    fn launch_graph(&self, exec: &GraphExec, stream: &Timeline) {
        let timeline =
            |id, name| Timeline { id, device: stream.device, rule: Rule::NonBlocking, name };
        let launches = timeline(exec.launches, String::new());
        let mark = || Job::new(Work::Mark(None));
        let tail = self.issue_with(|queue| {
            let start = queue.issue(stream, mark(), &queue.end_of(&launches));
            let (mut end, mut tails) = (start.clone(), Vec::<Horizon>::new());
            for (node, &branch) in exec.graph.nodes.iter().zip(&exec.branch_of) {
                let mut after = start.clone();
                node.after.iter().for_each(|&index| after.join(&tails[index]));
                let name = format!("branch {} of a graph in {}", branch + 1, stream.name);
                let job = Job::new(node.work.clone());
                let tail = queue.issue(&timeline(exec.branches[branch], name), job, &after);
                end.join(&tail);
                tails.push(tail);
            }
            let end = queue.issue(&launches, mark(), &end);
            queue.issue(stream, mark(), &end)
        });
        // The program may free pageable memory as soon as the call returns.
        let is_pageable =
            |node: &Node| matches!(&node.work, Work::Transfer(it) if it.is_pageable());
        if exec.graph.nodes.iter().any(is_pageable) {
            self.reach(&tail);
        }
    }

    fn add_child(
        &self,
        graph: CUgraph,
        after: &[CUgraphNode],
        child: CUgraph,
    ) -> Answer<CUgraphNode> {
        let (child, handle) = (self.graphs.get(child)?, new_handle());
        self.graphs.with(graph, |graph| {
            let after = after.iter().map(|node| graph.handles.get(&node.addr()).copied()).collect();
            let Some(after) = after else { return invalid("a dependency is not in the graph") };
            let end = graph.add_child(&child, after);
            graph.handles.insert(handle, end);
            Ok(std::ptr::without_provenance_mut(handle))
        })?
    }
}

emulate! {
    machine;
    cuGraphCreate(graph: CUgraph => out, _flags: std::ffi::c_uint) { graph.set(machine.graphs.insert(Graph::default())) }
    cuGraphDestroy(graph: CUgraph) { machine.graphs.remove(graph).map(drop) }
    cuGraphAddChildGraphNode(node: CUgraphNode => out, graph: CUgraph, after: *const CUgraphNode, count: usize, child: CUgraph) {
        // SAFETY: the caller passes that many.
        let after = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(after, count) } };
        node.set(machine.add_child(graph, after, child)?)
    }
    cuGraphInstantiateWithFlags(exec: CUgraphExec => out, graph: CUgraph, _flags: c_ulonglong) {
        exec.set(machine.graph_execs.insert(Arc::new(GraphExec::new(machine.graphs.get(graph)?))))
    }
    cuGraphExecDestroy(exec: CUgraphExec) { machine.graph_execs.remove(exec).map(drop) }
    cuGraphLaunch(exec: CUgraphExec, stream: CUstream) {
        let timeline = machine.uncaptured(stream, "the launch of a graph")?;
        machine.graph_execs.get(exec).map(|exec| machine.launch_graph(&exec, &timeline))
    }
}
