//! A generated function, its source, and the smaller functions that it can be cut down to.

use std::collections::BTreeSet;

const SHARED: &str = include_str!("../prelude/shared.rs");
const DEVICE: &str = include_str!("../prelude/device.rs");
const HOST: &str = include_str!("../prelude/host.rs");

/// A function from two `u64`s to a hash of all its variables.
#[derive(Clone)]
pub struct Case {
    pub number: u64,
    pub array_length: usize,
    pub body: Vec<Statement>,
}

/// It uses only the function's own variables, so it can be removed or moved out of its block.
#[derive(Clone, Default)]
pub struct Statement {
    /// Its source, without its inner blocks.
    pub text: String,
    /// Each inner block, with its offset in the text.
    blocks: Vec<(usize, Vec<Statement>)>,
}

impl Statement {
    pub fn add_block(&mut self, body: Vec<Self>, text_after: &str) {
        self.blocks.push((self.text.len(), body));
        self.text += text_after;
    }

    fn source(&self) -> String {
        let mut text = self.text.clone();
        for (offset, body) in self.blocks.iter().rev() {
            text.insert_str(*offset, &block_source(body));
        }
        // Its own variables must not outlive it.
        if text.starts_with("let ") { format!("{{ {text} }}\n") } else { text + "\n" }
    }
}

fn block_source(body: &[Statement]) -> String {
    body.iter().map(Statement::source).collect()
}

/// Each way to drop one statement, or to put one of its blocks in its place.
fn smaller_blocks(body: &[Statement]) -> Vec<Vec<Statement>> {
    let mut found = Vec::new();
    for (at, statement) in body.iter().enumerate() {
        let mut replace =
            |with: &[Statement]| found.push([&body[..at], with, &body[at + 1..]].concat());
        replace(&[]);
        for (index, (_, inner)) in statement.blocks.iter().enumerate() {
            replace(inner);
            for smaller in smaller_blocks(inner) {
                let mut changed = statement.clone();
                changed.blocks[index].1 = smaller;
                replace(&[changed]);
            }
        }
    }
    found
}

impl Case {
    /// The cases that are one step smaller, with the smallest first.
    pub fn smaller(&self) -> Vec<Self> {
        let mut bodies = smaller_blocks(&self.body);
        bodies.sort_by_cached_key(|body| block_source(body).len());
        bodies.into_iter().map(|body| Self { body, ..*self }).collect()
    }

    fn source(&self, name: &str) -> String {
        let body = block_source(&self.body);
        let words: BTreeSet<&str> =
            body.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let (mut before, mut after) = (String::new(), String::new());
        for &word in &words {
            let start = match word.split_once('_') {
                Some(("x", ty)) if ty.starts_with('f') => format!("a as i64 as {ty}"),
                Some(("x", ty)) => format!("{ty}::of(a)"),
                Some(("y", ty)) => format!("{ty}::of(b)"),
                Some(("array", ty)) => {
                    let elements =
                        (0..self.array_length).map(|i| format!("{ty}::of(a >> {i} ^ b << {i}), "));
                    before += &format!("let mut {word} = [{}];\n", elements.collect::<String>());
                    after += &format!("for v in {word} {{ h = mix(h, v); }}\n");
                    continue;
                }
                _ => continue,
            };
            before += &format!("let mut {word} = {start};\n");
            after += &format!("h = mix(h, {word});\n");
        }
        if words.contains("table") || words.contains("middle") {
            before +=
                "let table = black_box(&TABLE);\nlet middle = table.as_ptr().wrapping_add(256);\n";
        }
        format!(
            "pub fn {name}(a: u64, b: u64) -> u64 {{\nconst LEN: usize = {};\n\
             let (mut h, i) = (a ^ b << 7, 3usize);\n{before}\n{body}\n{after}h\n}}\n",
            self.array_length
        )
    }
}

/// The function, and the kernel, of a module's case.
pub fn name(index: usize) -> String {
    format!("case_{index}")
}

/// One file that is both a kernel crate and a host program.
pub fn source(cases: &[Case]) -> String {
    let names: Vec<String> = (0..cases.len()).map(name).collect();
    let functions: String =
        cases.iter().zip(&names).map(|(case, name)| case.source(name)).collect();
    format!(
        "#![cfg_attr(target_os = \"cuda\", no_std)]\n#![allow(warnings, unconditional_panic)]\n\n\
         mod cases {{\nuse super::*;\n\n{functions}}}\n\n{SHARED}\n\
         core::cfg_select! {{\ntarget_os = \"cuda\" => {{\n{DEVICE}\nlaunch!({names});\n}}\n\
         _ => {{\n{HOST}\nlaunch!({names});\n}}\n}}\n",
        names = names.join(" ")
    )
}
