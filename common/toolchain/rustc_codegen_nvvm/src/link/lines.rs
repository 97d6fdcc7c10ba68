//! Points the line table at the user's code.
//!
//! A store is inlined from `core::ptr`, but the line worth reporting is the one that called it.

use super::LIBRARY_PREFIX;
use crate::llvm::{Frame, Function, Instruction, LineWriter, Module};
use std::collections::HashSet;

pub fn resolve(module: &Module) {
    let writer = LineWriter::new(module);
    for function in module.functions() {
        let first = function.instructions().find_map(users_frame);
        let Some(mut current) = first.filter(|_| function.has_line_table()) else {
            writer.clear(function); // a library's function
            continue;
        };
        for instruction in function.instructions() {
            // An instruction that the optimiser made up goes with the one before it.
            current = users_frame(instruction).unwrap_or(current);
            writer.set(function, instruction, &current);
        }
    }
}

/// A function's name and first line, for a message.
pub fn describe(function: Function) -> String {
    with_position(function, function.instructions().find_map(users_frame))
}

/// The function and the line that an instruction is in, for a message.
pub fn describe_place(instruction: Instruction) -> String {
    with_position(instruction.block().function(), users_frame(instruction))
}

fn with_position(function: Function, frame: Option<Frame>) -> String {
    let position = frame.map(|frame| format!(" ({}:{})", frame.file, frame.line));
    format!("`{}`{}", function.rust_name(), position.unwrap_or_default())
}

fn users_frame(instruction: Instruction) -> Option<Frame> {
    // The floats' methods are compiled from standard input, whose name cannot be remapped.
    let is_library = |file: &str| file.starts_with(LIBRARY_PREFIX) || file == "<anon>";
    instruction.frames().find(|frame| frame.line != 0 && !is_library(&frame.file))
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
