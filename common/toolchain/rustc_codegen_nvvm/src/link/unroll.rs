//! Turns each marker of `support::Unroll` into a hint on the loop around it.

use super::{marker_argument, markers};
use crate::llvm::{Block, Function, Module};
use anyhow::Result;
use std::collections::{HashMap, HashSet};

pub fn apply_markers(module: &Module) -> Result<()> {
    let mut loops_of = HashMap::new();
    for marker in markers(module, "__link_unroll") {
        let function = marker.block().function();
        let loops = loops_of.entry(function.name()).or_insert_with(|| loops(function));
        let around = loops.iter().filter(|each| each.body.contains(&marker.block()));
        if let Some(Loop { latches, .. }) = around.min_by_key(|each| each.body.len()) {
            match marker_argument(marker, 0)? {
                0 => Block::annotate_loop(latches, "llvm.loop.unroll.full", None),
                1 => Block::annotate_loop(latches, "llvm.loop.unroll.disable", None),
                count => Block::annotate_loop(latches, "llvm.loop.unroll.count", Some(count)),
            }
        }
        marker.erase();
    }
    Ok(())
}

struct Loop {
    /// The blocks that branch back to the top.
    latches: Vec<Block>,
    body: HashSet<Block>,
}

/// Rust has no `goto`, so each branch back to a block on the current path closes a natural loop.
fn loops(function: Function) -> Vec<Loop> {
    let entry = function.blocks()[0];
    let mut latches_of: HashMap<Block, Vec<Block>> = HashMap::new();
    let mut predecessors: HashMap<Block, Vec<Block>> = HashMap::new();
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, unvisited)) = path.last_mut() {
        let block = *block;
        let Some(next) = unvisited.pop() else {
            path.pop();
            continue;
        };
        if path.iter().any(|(on_path, _)| *on_path == next) {
            latches_of.entry(next).or_default().push(block);
        } else if !predecessors.contains_key(&next) {
            path.push((next, next.successors()));
        }
        predecessors.entry(next).or_default().push(block);
    }

    let with_body = |(top, latches): (Block, Vec<Block>)| {
        let (mut body, mut pending) = (HashSet::from([top]), latches.clone());
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                pending.extend(&predecessors[&block]);
            }
        }
        Loop { latches, body }
    };
    latches_of.into_iter().map(with_body).collect()
}
