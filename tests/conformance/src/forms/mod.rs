//! The forms that are tried: each is a few lines of PTX, which become a kernel.
//!
//! A form finds its inputs in `a`, `b`, `c` and `d`, and leaves its result in `r`. It may leave a second
//! in `s`. It can use `me` (its thread's number), `p` and `q` (predicates), `w` and `x` (32 bits), `y` and `z`
//! (64 bits), and `cell`: the generic address of 16 bytes of global memory that are its thread's own.

mod approximate;
mod arithmetic;
pub mod defined;
pub mod hopper;
mod machine;
mod matrix;
pub mod texture;

pub use approximate::Bound;

use crate::operands::bits;
use std::fmt::Write;

pub const BLOCK: u32 = 128;

pub struct Form {
    pub name: String,
    /// The types of `r` and `s`.
    pub results: [String; 2],
    pub inputs: Vec<String>,
    pub text: String,
    /// If the result is only approximate, how far off it may be.
    pub bound: Option<Bound>,
    /// What the PTX manual says that a thread gets, for a form that may have no recorded hash.
    pub definition: Option<defined::Definition>,
}

#[derive(Default)]
pub struct Forms(pub Vec<Form>);

pub fn all() -> Vec<Form> {
    let mut forms = Forms::default();
    arithmetic::add(&mut forms);
    approximate::add(&mut forms);
    machine::add(&mut forms);
    matrix::add(&mut forms);
    texture::add(&mut forms);
    defined::add(&mut forms);
    forms.0
}

/// Each way to pick one word from each list, joined by dots. `-` stands for no word, so
/// `["add", "- sat", "s32"]` gives `add.s32` and `add.sat.s32`.
fn spellings(parts: &[&str]) -> Vec<String> {
    parts.iter().fold(vec![String::new()], |starts, choices| {
        let extend = |start: &String, choice: &str| match (start.is_empty(), choice) {
            (_, "-") => start.clone(),
            (true, _) => choice.into(),
            (false, _) => format!("{start}.{choice}"),
        };
        starts
            .iter()
            .flat_map(|start| choices.split(' ').map(move |choice| extend(start, choice)))
            .collect()
    })
}

impl Forms {
    /// A form with the `signature` "result types <- input types". There `T` is the name's last part, and
    /// `U` the one before. In the text, `OP` is the name's last word.
    fn one(&mut self, name: &str, signature: &str, text: &str) -> &mut Form {
        let parts: Vec<&str> = name.rsplit('.').collect();
        let substitute = |word: &str| match word {
            "T" => parts[0].to_owned(),
            "U" => parts[1].to_owned(),
            _ => word.to_owned(),
        };
        let (results, inputs) = signature.split_once("<-").expect("a signature");
        let [results, inputs] = [results, inputs]
            .map(|list| list.split_whitespace().map(substitute).collect::<Vec<_>>());
        let results = [results[0].clone(), results.get(1).cloned().unwrap_or("b32".into())];
        let text = text.replace("OP", name.split(' ').next_back().unwrap_or(name));
        self.0.push(Form {
            name: name.into(),
            results,
            inputs,
            text,
            bound: None,
            definition: None,
        });
        self.0.last_mut().expect("just added")
    }

    /// A form for each of the [`spellings`], under a `label` that tells it from others of that opcode.
    fn each(&mut self, label: &str, parts: &[&str], signature: &str, text: &str) {
        for opcode in spellings(parts) {
            self.one(format!("{label} {opcode}").trim(), signature, text);
        }
    }

    /// The usual shape, `op r, a, b, ..`, for each of the [`spellings`].
    fn plain(&mut self, parts: &[&str], signature: &str) {
        self.each("", parts, signature, &plain_text(signature));
    }
}

fn plain_text(signature: &str) -> String {
    let inputs = signature.split("<-").nth(1).unwrap_or_default().split_whitespace().count();
    format!("OP r, {};", ["a", "b", "c", "d"][..inputs].join(", "))
}

/// The register that holds a type. There are none of 8 bits in compilers' PTX.
fn register(ty: &str) -> String {
    if ty == "pred" { ".pred".into() } else { format!(".b{}", bits(ty).max(16)) }
}

impl Form {
    fn write_kernel(&self, number: usize, directives: &str, ptx: &mut String) -> std::fmt::Result {
        writeln!(
            ptx,
            ".visible .entry form{number}(.param .u64 inputs, .param .u64 outputs, .param .u64 cells, .param .u64 textures) {directives}{{"
        )?;
        writeln!(ptx, ".reg .pred p, q; .reg .b32 me, w, x; .reg .b64 y, z, cell, output;")?;
        writeln!(ptx, "mov.u32 w, %ctaid.x; mov.u32 x, %tid.x; mad.lo.u32 me, w, {BLOCK}, x;")?;
        for (name, parameter, stride) in
            [("y", "inputs", 32), ("output", "outputs", 16), ("cell", "cells", 16)]
        {
            writeln!(
                ptx,
                "ld.param.u64 {name}, [{parameter}]; mad.wide.u32 {name}, me, {stride}, {name};"
            )?;
        }
        for ((name, offset), ty) in
            [("a", 0), ("b", 8), ("c", 16), ("d", 24)].iter().zip(&self.inputs)
        {
            match &*register(ty) {
                ".pred" => writeln!(
                    ptx,
                    ".reg .pred {name}; ld.u32 w, [y+{offset}]; setp.ne.u32 {name}, w, 0;"
                )?,
                held => writeln!(ptx, ".reg {held} {name}; ld{held} {name}, [y+{offset}];")?,
            }
        }
        let results = || {
            [("r", 0), ("s", 8)]
                .into_iter()
                .zip(&self.results)
                .map(|(place, ty)| (place, register(ty)))
        };
        for ((name, _), held) in results() {
            writeln!(ptx, ".reg {held} {name}; mov{held} {name}, 0;")?;
        }
        writeln!(ptx, "{{ {} }}", self.text)?;
        for ((name, offset), held) in results() {
            match &*held {
                ".pred" => writeln!(ptx, "selp.u32 w, 1, 0, {name}; st.u32 [output+{offset}], w;")?,
                _ => writeln!(ptx, "st{held} [output+{offset}], {name};")?,
            }
        }
        writeln!(ptx, "}}")
    }
}

/// One module with a kernel `formN` for each form.
pub fn module(forms: &[Form], is_hopper: bool) -> String {
    let (version, target, declarations, directives) = match is_hopper {
        false => ("7.6", "80", machine::DECLARATIONS, ""),
        true => ("8.0", "90a", hopper::DECLARATIONS, ".reqnctapercluster 2 "),
    };
    let mut ptx =
        format!(".version {version}\n.target sm_{target}\n.address_size 64\n{declarations}");
    (0..).zip(forms).for_each(|(number, form)| {
        form.write_kernel(number, directives, &mut ptx).expect("a string takes any text")
    });
    ptx
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_opcode_of_the_emulator_has_a_form() {
        let texts: Vec<String> =
            super::all().into_iter().chain(super::hopper::all().0).map(|form| form.text).collect();
        let words = texts.iter().flat_map(|text| text.split([' ', '\n', ';']));
        let used: std::collections::HashSet<&str> =
            words.filter_map(|word| word.split('.').next()).collect();
        let missing: Vec<&str> =
            emulator::opcodes().filter(|opcode| !used.contains(opcode)).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
