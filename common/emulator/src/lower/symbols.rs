//! Gives the module's variables and functions their addresses.

use crate::{
    Kind, PtxError,
    code::{DYNAMIC_SEGMENT, SHARED_SPACING, Segments, SharedVariable, SystemCall, window},
    limits,
    module::Globals,
    ptx::{Datum, Declared, Function, Space, Unit, Variable},
};
use std::collections::{BTreeSet, HashMap};

/// A shared address must fit in 32 bits.
const MAX_SEGMENTS: usize = ((1 << 32) / SHARED_SPACING) as usize - 1;

#[derive(Clone, Copy)]
pub struct Symbol {
    pub space: Space,
    /// Within its space.
    pub address: u64,
}

pub struct Symbols<'a> {
    /// In the order of their addresses. One without a body is supplied by the driver.
    pub functions: Vec<(&'a Function<'a>, Option<SystemCall>)>,
    pub segments: Vec<SharedVariable>,
    pub is_hopper: bool,
    pub names: HashMap<&'a str, Symbol>,
    /// The shared variables that are declared in a function, by its number and theirs.
    pub inner_shared: HashMap<(usize, usize), Symbol>,
    /// The functions whose addresses are taken, which any indirect call may reach.
    pointed_to: BTreeSet<usize>,
}

impl<'a> Symbols<'a> {
    pub fn new(unit: &'a Unit<'a>, globals: &mut Globals) -> Result<Self, PtxError> {
        let reserved = (0..=DYNAMIC_SEGMENT).map(|_| SharedVariable {
            name: String::new(),
            size: 0,
            alignment: 1,
        });
        let mut symbols = Self {
            functions: Vec::new(),
            segments: reserved.collect(),
            is_hopper: unit.is_hopper,
            names: HashMap::new(),
            inner_shared: HashMap::new(),
            pointed_to: BTreeSet::new(),
        };
        unit.functions.iter().try_for_each(|function| symbols.add_function(function))?;
        let mut constant_bytes = 0;
        for variable in &unit.variables {
            constant_bytes += if variable.space == Space::Constant { variable.size } else { 0 };
            if constant_bytes > limits::CONSTANT_BYTES {
                return Err(PtxError::new(
                    variable.line,
                    "the module has more than 64 KiB of constant memory",
                ));
            }
            let symbol = symbols.add_variable(variable, globals)?;
            symbols.declare(variable.name, variable.line, symbol)?;
        }
        unit.variables.iter().try_for_each(|variable| symbols.initialise(variable, globals))?;

        for (function, _) in symbols.functions.clone() {
            for instruction in
                function.instructions.iter().filter(|it| !it.opcode.starts_with("call"))
            {
                instruction
                    .operands
                    .iter()
                    .for_each(|it| it.for_each_name(&mut |name| symbols.note_pointer(name)));
            }
        }
        Ok(symbols)
    }

    fn declare(&mut self, name: &'a str, line: u32, symbol: Symbol) -> Result<(), PtxError> {
        match self.names.insert(name, symbol) {
            None => Ok(()),
            Some(_) => Err(PtxError::new(line, format!("`{name}` is defined twice"))),
        }
    }

    fn add_function(&mut self, function: &'a Function<'a>) -> Result<(), PtxError> {
        let system_call = match function.name {
            _ if !function.scopes.is_empty() => None,
            _ if function.is_kernel || self.names.contains_key(function.name) => return Ok(()),
            "vprintf" => Some(SystemCall::Print),
            "malloc" => Some(SystemCall::Allocate),
            "free" => Some(SystemCall::Free),
            "__assertfail" => Some(SystemCall::FailAssertion),
            "__cudaCDP2GetParameterBufferV2" => Some(SystemCall::PrepareLaunch),
            "__cudaCDP2LaunchDeviceV2" => Some(SystemCall::Launch),
            "cudaGraphSetConditional" => Some(SystemCall::SetCondition),
            _ => return Ok(()), // defined further on, or else reported where it is called
        };
        let number = self.functions.len();
        self.declare(
            function.name,
            function.line,
            Symbol { space: Space::Generic, address: window::FUNCTION + number as u64 },
        )?;
        self.functions.push((function, system_call));
        for (index, variable) in
            function.variables.iter().enumerate().filter(|(_, it)| it.space == Space::Shared)
        {
            let symbol = self.add_shared(variable)?;
            self.inner_shared.insert((number, index), symbol);
        }
        Ok(())
    }

    fn add_variable(
        &mut self,
        variable: &Variable,
        globals: &mut Globals,
    ) -> Result<Symbol, PtxError> {
        let Variable { name, line, space, size, .. } = *variable;
        if space == Space::Shared {
            return self.add_shared(variable);
        }
        if variable.is_extern || globals.places.contains_key(name) {
            return Err(PtxError::new(line, format!("`{name}` must be defined exactly once")));
        }
        let kind = if space == Space::Constant { Kind::Constant } else { Kind::Variable };
        let address = globals.memory.allocate_named(globals.device, kind, size, Some(name));
        let address = address
            .ok_or_else(|| PtxError::new(line, format!("there is no memory left for `{name}`")))?;
        globals.places.insert(name.into(), (address, size));
        Ok(Symbol { space, address })
    }

    fn most_shared_bytes(&self) -> u32 {
        if self.is_hopper { limits::HOPPER_SHARED_BYTES } else { limits::SHARED_BYTES }
    }

    fn add_shared(&mut self, variable: &Variable) -> Result<Symbol, PtxError> {
        let segment = if variable.is_extern { DYNAMIC_SEGMENT } else { self.segments.len() };
        if variable.size > self.most_shared_bytes().into()
            || segment > MAX_SEGMENTS
            || !variable.initial.is_empty()
        {
            let message = format!(
                "the shared variable `{}` is too large, one too many, or initialised",
                variable.name
            );
            return Err(PtxError::new(variable.line, message));
        }
        let (size, alignment) = (variable.size as u32, variable.alignment as u32);
        if variable.is_extern {
            let dynamic = &mut self.segments[DYNAMIC_SEGMENT];
            dynamic.alignment = dynamic.alignment.max(alignment);
        } else {
            self.segments.push(SharedVariable { name: variable.name.into(), size, alignment });
        }
        Ok(Symbol { space: Space::Shared, address: segment as u64 * SHARED_SPACING })
    }

    fn initialise(&mut self, variable: &Variable<'a>, globals: &Globals) -> Result<(), PtxError> {
        let mut bytes = Vec::new();
        for datum in &variable.initial {
            let value = match *datum {
                Datum::Number(number) => number.bits(variable.element),
                Datum::Address { name, offset, mask } => {
                    self.note_pointer(name);
                    let symbol = self.names.get(name).ok_or_else(|| {
                        PtxError::new(variable.line, format!("`{name}` is not defined"))
                    })?;
                    let address = (symbol.address + symbol.space.window()).wrapping_add(offset);
                    (address & mask).unbounded_shr(mask.trailing_zeros())
                }
            };
            bytes.extend(&value.to_le_bytes()[..variable.element.bytes() as usize]);
        }
        if bytes.is_empty() {
            return Ok(());
        }
        let written = globals.memory.write(self.names[variable.name].address, &bytes);
        written.map_err(|why| PtxError::new(variable.line, why.to_string()))
    }

    fn function_number(&self, name: &str) -> Option<usize> {
        let symbol = self.names.get(name).filter(|symbol| symbol.space == Space::Generic)?;
        Some((symbol.address - window::FUNCTION) as usize)
    }

    fn note_pointer(&mut self, name: &str) {
        let called =
            self.function_number(name).filter(|&number| !self.functions[number].0.is_kernel);
        self.pointed_to.extend(called);
    }

    /// Where each shared variable that a kernel can reach lies in a block's memory, and their total.
    pub fn shared_layout(&self, kernel: usize) -> Result<(Segments, u32), PtxError> {
        let (mut reached, mut pending, mut used) = (BTreeSet::new(), vec![kernel], BTreeSet::new());
        while let Some(number) = pending.pop() {
            let (function, _) = self.functions[number];
            for instruction in if reached.insert(number) { &function.instructions[..] } else { &[] }
            {
                let mut visit = |name| {
                    let symbol = match function.resolve(name, instruction.scope) {
                        Some((_, Declared::Variable(index))) => {
                            self.inner_shared.get(&(number, index))
                        }
                        // The prototype of an indirect call.
                        Some((_, Declared::BranchTargets(_))) => {
                            return pending.extend(&self.pointed_to);
                        }
                        Some(_) => None,
                        None => self.names.get(name),
                    };
                    used.extend(
                        symbol
                            .filter(|it| it.space == Space::Shared)
                            .map(|it| (it.address / SHARED_SPACING) as usize),
                    );
                    // A kernel that it launches has blocks of its own.
                    let named = symbol.and(self.function_number(name));
                    pending.extend(named.filter(|&named| !self.functions[named].0.is_kernel));
                };
                instruction.operands.iter().for_each(|operand| operand.for_each_name(&mut visit));
            }
        }

        let (mut places, mut end, mut total) = (vec![None; self.segments.len()], 0u32, 0u32);
        for segment in used.into_iter().filter(|&it| it != DYNAMIC_SEGMENT) {
            let SharedVariable { size, alignment, .. } = self.segments[segment];
            // Here each is aligned for any access. The limit applies to what a GPU would need.
            let start = end.next_multiple_of(alignment.max(16));
            (places[segment], end) = (Some(start..start + size), start + size);
            total = total.next_multiple_of(alignment) + size;
        }
        if total > self.most_shared_bytes() {
            let (function, _) = self.functions[kernel];
            let message = format!(
                "`{}` has {total} bytes of shared variables; the limit is {}",
                function.name,
                self.most_shared_bytes()
            );
            return Err(PtxError::new(function.line, message));
        }
        Ok((places, total))
    }
}
