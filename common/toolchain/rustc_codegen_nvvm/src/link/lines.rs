//! Points the line table at the user's code.
//!
//! A store is inlined from `core::ptr`, but the line worth reporting is the one that called it.

use super::LIBRARY_PREFIX;
use crate::llvm::{Frame, Instruction, LineWriter, Module};
use std::collections::HashSet;

pub fn resolve(module: &Module) {
    let writer = LineWriter::new(module);
    for function in module.functions() {
        let Some(mut current) = function.instructions().find_map(users_frame) else {
            writer.clear(function); // library code throughout
            continue;
        };
        for instruction in function.instructions() {
            // An instruction that the optimiser made up goes with the one before it.
            current = users_frame(instruction).unwrap_or(current);
            writer.set(function, instruction, &current);
        }
    }
}

fn users_frame(instruction: Instruction) -> Option<Frame> {
    instruction.frames().find(|frame| frame.line != 0 && !frame.file.starts_with(LIBRARY_PREFIX))
}

/// Removes the `.file` directives that no `.loc` refers to. LLVM writes one for each crate.
pub fn drop_unused_files(ptx: &str) -> String {
    fn number<'a>(line: &'a str, directive: &str) -> Option<&'a str> {
        let mut words = line.split_whitespace();
        words.next().filter(|&word| word == directive).and_then(|_| words.next())
    }
    let used: HashSet<&str> = ptx.lines().filter_map(|line| number(line, ".loc")).collect();
    let kept = ptx.lines().filter(|line| number(line, ".file").is_none_or(|n| used.contains(n)));
    kept.flat_map(|line| [line, "\n"]).collect()
}
