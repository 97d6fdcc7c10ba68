//! Lays out one function's registers and local memory.
//!
//! Compilers give nearly every result a register of its own, and here one takes 256 bytes. So those
//! that live within one basic block share storage, which keeps a warp inside the CPU's cache.

use crate::{
    PtxError,
    code::CARRY,
    limits,
    ptx::{Declared, Function, Operand, Space, Type},
};
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

/// A register's declaring scope and its name.
type Name<'a> = (usize, &'a str);

pub struct Frame<'a> {
    /// Each register's index, among the predicates or among the others.
    pub indices: HashMap<Name<'a>, u32>,
    pub registers: u32,
    pub predicates: u32,
    pub bytes: u32,
    pub alignment: u32,
    /// For each variable that is not shared: in the frame, or among a kernel's parameters.
    places: Vec<Range<u32>>,
}

struct Life {
    first: usize,
    last: usize,
    is_predicate: bool,
    /// It is written before it is read, and all in one basic block.
    is_brief: bool,
}

impl<'a> Frame<'a> {
    pub fn new(function: &Function<'a>, version: f64) -> Result<Self, PtxError> {
        let mut frame = Self {
            indices: HashMap::new(),
            registers: 0,
            predicates: CARRY + 1,
            bytes: 0,
            alignment: 1,
            places: Vec::new(),
        };
        let parameter_limit =
            if version < 8.1 { limits::PARAMETER_BYTES } else { limits::LARGE_PARAMETER_BYTES };
        frame.place_variables(function, parameter_limit)?;
        frame.place_registers(function);
        Ok(frame)
    }

    pub fn place(&self, variable: usize) -> Range<u32> {
        self.places[variable].clone()
    }

    fn place_variables(
        &mut self,
        function: &Function,
        parameter_limit: u32,
    ) -> Result<(), PtxError> {
        let mut parameter_bytes = 0;
        for (index, variable) in function.variables.iter().enumerate() {
            let (end, limit) = match variable.space {
                Space::Parameter if function.is_kernel && index < function.parameters => {
                    (&mut parameter_bytes, parameter_limit)
                }
                Space::Parameter | Space::Local => (&mut self.bytes, limits::STACK_BYTES),
                Space::Shared => (&mut 0, u32::MAX),
                _ => {
                    return Err(PtxError::new(
                        variable.line,
                        "the emulator has no such variable inside a function",
                    ));
                }
            };
            let start = end.next_multiple_of(variable.alignment as u32);
            *end = u32::try_from(u64::from(start) + variable.size)
                .ok()
                .filter(|&end| end <= limit)
                .ok_or_else(|| {
                    PtxError::new(
                        variable.line,
                        format!("`{}` passes the limit of {limit} bytes", variable.name),
                    )
                })?;
            self.places.push(start..*end);
            self.alignment = self.alignment.max(variable.alignment as u32);
        }
        Ok(())
    }

    fn place_registers(&mut self, function: &Function<'a>) {
        let mut lives: Vec<(Name, Life)> = lives(function).into_iter().collect();
        lives.sort_by_key(|(name, life)| (life.first, *name));
        // The shared indices, each with the last instruction that needs it so far.
        let mut pool: Vec<(u32, usize)> = Vec::new();
        for (name, life) in lives {
            let vacant =
                pool.iter_mut().find(|(_, busy_until)| life.is_brief && *busy_until < life.first);
            let index = match vacant {
                Some((index, busy_until)) => {
                    *busy_until = life.last;
                    *index
                }
                None => {
                    let count =
                        if life.is_predicate { &mut self.predicates } else { &mut self.registers };
                    pool.extend(life.is_brief.then_some((*count, life.last)));
                    std::mem::replace(count, *count + 1)
                }
            };
            self.indices.insert(name, index);
        }
    }
}

fn lives<'a>(function: &Function<'a>) -> HashMap<Name<'a>, Life> {
    let declared = function.scopes.iter().flat_map(|scope| scope.names.values());
    let mut targets = HashSet::new();
    for instruction in function.instructions.iter().filter(|it| it.opcode.starts_with("bra")) {
        if let [Operand::Name(label, _)] = instruction.operands[..]
            && let Some((_, Declared::Label(at))) = function.resolve(label, instruction.scope)
        {
            targets.insert(at);
        }
    }
    // Most labels only serve the line tables, but with a jump table any might be a target.
    if function.instructions.iter().any(|it| it.opcode.starts_with("brx")) {
        targets.extend(
            declared.filter_map(|it| if let Declared::Label(at) = it { Some(*at) } else { None }),
        );
    }

    let (mut lives, mut block_start) = (HashMap::new(), 0);
    for (at, instruction) in function.instructions.iter().enumerate() {
        block_start = if targets.contains(&at) { at } else { block_start };
        // Sources come first, so that `add r, r, 1` counts as a read. An opcode whose first operand
        // is a source reads something undefined if this is the register's first appearance.
        let operands = instruction.operands.iter().enumerate().rev();
        for (position, operand) in instruction.guard.iter().map(|guard| (1, guard)).chain(operands)
        {
            let is_written = position == 0
                && instruction.guard.is_none()
                && !matches!(operand, Operand::Address(_));
            operand.for_each_name(&mut |name| {
                if let Some((scope, Declared::Register(ty))) =
                    function.resolve(name, instruction.scope)
                {
                    let is_predicate = ty == Type::PREDICATE;
                    let fresh = Life {
                        first: at,
                        last: at,
                        is_predicate,
                        is_brief: is_written && !is_predicate,
                    };
                    let life = lives.entry((scope, name)).or_insert(fresh);
                    life.last = at;
                    life.is_brief &= life.first >= block_start;
                }
            });
        }
    }
    lives
}
