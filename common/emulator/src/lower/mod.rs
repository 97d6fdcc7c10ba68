//! Turns parsed PTX into a [`Program`], once, when the module is loaded.
//!
//! Each family of instructions has a file, in which an instruction's meaning is a small function on
//! one thread's values. `fast` has vectorised forms of the commonest.

mod async_copy;
mod atomic;
mod bulk_copy;
mod cluster;
mod collective;
mod compare;
mod control;
mod convert;
mod decoder;
mod factor;
mod fast;
mod float;
mod frame;
mod integer;
mod matrix;
mod mbarrier;
mod moves;
mod surface;
mod symbols;
mod targets;
mod texture;
mod transfer;
mod warpgroup;

pub use atomic::{combine, update};
pub use transfer::load;

use crate::{
    PtxError,
    code::{Action, Body, Entry, Flow, Function, Op, Position, Program},
    limits,
    module::Globals,
    ptx::{self, Unit},
};
use decoder::{Decoded, Decoder};
use frame::Frame;
use symbols::Symbols;

type Family = (&'static [&'static str], fn(&mut Decoder) -> Decoded<Action>);

const FAMILIES: &[Family] = &[
    (integer::OPCODES, integer::lower),
    (float::OPCODES, float::lower),
    (compare::OPCODES, compare::lower),
    (convert::OPCODES, convert::lower),
    (moves::OPCODES, moves::lower),
    (transfer::OPCODES, transfer::lower),
    (atomic::OPCODES, atomic::lower),
    (collective::OPCODES, collective::lower),
    (texture::OPCODES, texture::lower),
    (surface::OPCODES, surface::lower),
    (mbarrier::OPCODES, mbarrier::lower),
    (matrix::OPCODES, matrix::lower),
    (warpgroup::OPCODES, warpgroup::lower),
    (cluster::OPCODES, cluster::lower),
    (async_copy::OPCODES, async_copy::lower),
    (control::OPCODES, control::lower),
];

/// Every opcode that the emulator has, so that a test can require each to be compared with a GPU.
pub fn opcodes() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|(opcodes, _)| opcodes.iter().copied())
}

pub fn lower(unit: &Unit, globals: &mut Globals) -> Result<Program, PtxError> {
    let symbols = Symbols::new(unit, globals)?;
    let files = unit.files.iter().map(|(&number, &name)| (number, name.into())).collect();
    let mut program = Program { files, is_hopper: unit.is_hopper, ..Program::default() };
    for (number, &(source, system_call)) in symbols.functions.iter().enumerate() {
        let frame = Frame::new(source, unit.version)?;
        let body = system_call.map_or(Body::At(program.ops.len() as u32), Body::System);
        lower_body(source, number, unit.target, &frame, &symbols, &mut program)?;
        let places =
            |range: std::ops::Range<usize>| range.map(|variable| frame.place(variable)).collect();
        program.functions.push(Function {
            name: source.name.into(),
            body,
            registers: frame.registers,
            predicates: frame.predicates,
            frame_bytes: frame.bytes,
            frame_alignment: frame.alignment,
            results: places(0..source.results),
            parameters: places(source.results..source.results + source.parameters),
        });
        if source.is_kernel {
            let (segments, shared_bytes) = symbols.shared_layout(number)?;
            let bound = source.max_threads.unwrap_or(u64::MAX).min(limits::BLOCK_THREADS.into());
            let (max_threads, required_block) = (bound as u32, source.required_block);
            program.entries.push(Entry {
                function: number,
                max_threads,
                required_block,
                required_cluster: source
                    .required_cluster
                    .map(|it| it.map(|side| side.min(1 << 16) as u32)),
                segments,
                shared_bytes,
            });
        }
    }
    program.segments = symbols.segments;
    Ok(program)
}

fn lower_body(
    function: &ptx::Function,
    number: usize,
    target: u32,
    frame: &Frame,
    symbols: &Symbols,
    program: &mut Program,
) -> Result<(), PtxError> {
    let start = program.ops.len() as u32;
    for instruction in &function.instructions {
        let mut decoder = Decoder::new(instruction, function, number, start, frame, symbols);
        let (op, flow) = lower_instruction(&mut decoder, target).map_err(|why| {
            PtxError::new(
                instruction.line,
                format!("the emulator cannot run `{}`: {why}", instruction.opcode),
            )
        })?;
        program.ops.push(op);
        program.flows.push(flow);
        program.positions.push(Position {
            ptx_line: instruction.line,
            source: instruction.source,
            is_moved: instruction.is_moved,
        });
    }
    // A function returns when it runs off its end.
    program.ops.push(Op { guard: None, action: Action::Return });
    program.flows.push(Flow::default());
    program.positions.push(Position { ptx_line: function.line, source: None, is_moved: false });
    let (ops, flows) = (&program.ops[start as usize..], &program.flows[start as usize..]);
    program.neighbours.extend(crate::profile::neighbours(function, start, ops, flows));
    Ok(())
}

fn lower_instruction(decoder: &mut Decoder, target: u32) -> Decoded<(Op, Flow)> {
    let needed = targets::first_with(decoder.instruction.opcode);
    if needed > target {
        return Err(format!("it needs sm_{needed}, and the module is for sm_{target}"));
    }
    if targets::is_hoppers(decoder.name) && !decoder.symbols.is_hopper {
        return Err("it needs a module for sm_90a".into());
    }
    // Opcodes such as `add` are in two families, and the type tells which is meant.
    let is_float = decoder.types.last().is_some_and(|ty| ty.format().is_some());
    let mut families = FAMILIES.iter().filter(|(opcodes, _)| opcodes.contains(&decoder.name));
    let (_, lower) = if is_float { families.next_back() } else { families.next() }
        .ok_or("it does not implement that instruction")?;
    // The general form is always lowered, because that is also what checks the instruction.
    let general = lower(decoder)?;
    decoder.require_all_used()?;
    let flow = decoder.take_flow(&general);
    let action = fast::lower(decoder).map_or(general, Action::Run);
    Ok((Op { guard: decoder.guard()?, action }, flow))
}
