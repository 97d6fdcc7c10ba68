//! Statics that hold addresses, in the ways that PTX has trouble with.

use super::text;
use crate::llvm::{Global, Module};
use std::collections::HashMap;

const POINTER_BYTES: u64 = 8;

/// Marks the declaration that stands in for a static until the PTX has been written.
const FORWARD: &str = "__link_forward_";

/// Whether an address must be written a byte at a time, as in a packed struct.
pub fn has_packed_address(global: Global) -> bool {
    let is_aligned = |offset: u64| offset.is_multiple_of(POINTER_BYTES);
    global.addresses().iter().any(|&(offset, _)| !is_aligned(offset) || !is_aligned(global.size()))
}

/// LLVM writes each static after those that it points to, and gives up on a cycle, such as a circular
/// list. So one static of each cycle is hidden behind a declaration.
pub fn break_cycles(module: &Module) {
    let targets = |global: Global| -> Vec<Global> {
        global.addresses().into_iter().filter_map(|(_, target)| target.as_global()).collect()
    };
    // A depth-first search: a cycle closes at a static that is still on the path.
    let (mut is_on_path, mut closers) = (HashMap::new(), Vec::new());
    let mut path = vec![(None, module.globals())];
    while let Some((global, unvisited)) = path.last_mut() {
        let Some(next) = unvisited.pop() else {
            is_on_path.extend(global.map(|global| (global, false)));
            path.pop();
            continue;
        };
        match is_on_path.get(&next) {
            Some(true) if !closers.contains(&next) => closers.push(next),
            Some(_) => {}
            None => {
                is_on_path.insert(next, true);
                path.push((Some(next), targets(next)));
            }
        }
    }
    for (number, global) in closers.into_iter().enumerate() {
        // PTX lets only a `.visible` variable be declared before it is defined.
        if !global.is_exported() {
            global.export_as(&format!("__cyclic_{number}"));
        }
        global.hide_behind_declaration(&format!("{FORWARD}{}", global.name()));
    }
}

/// Makes each such declaration one of the static itself, with the type that LLVM has given that.
pub fn declare_forward(ptx: String) -> String {
    let (mut declarations, mut rest) = (String::new(), String::with_capacity(ptx.len()));
    for line in ptx.split_inclusive('\n') {
        let stand_in = line.strip_prefix(".extern ").and_then(|it| it.split_once(FORWARD));
        let Some((_, name)) = stand_in else {
            rest.push_str(line);
            continue;
        };
        let name = name.split(['[', ';']).next();
        let mut heads =
            ptx.lines().filter_map(|it| Some(it.strip_prefix(".visible ")?.split_once(" =")?.0));
        let head =
            heads.find(|it| it.rsplit(' ').next().and_then(|it| it.split('[').next()) == name);
        declarations.extend(head.map(|head| format!(".extern {head};\n")));
    }
    text::insert_at_top(&rest.replace(FORWARD, ""), &declarations)
}
