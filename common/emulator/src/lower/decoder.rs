//! Reads one instruction's modifiers and operands.

use super::{frame::Frame, symbols::Symbols};
use crate::{
    code::{Action, Address, Flow, Input, Predicate, SHARED_SPACING, Source, Target, Usage},
    ptx::{Declared, Function, Instruction, Operand, Space, Type},
    run::{Special, each_lane},
    softfloat::{NEAREST, Round},
};
use std::{cell::RefCell, ops::Range};

/// An error is the reason why the instruction cannot be run.
pub type Decoded<T> = Result<T, String>;

/// What an instruction computes for one thread, from its inputs extended to 64 bits.
pub type Meaning = Box<dyn Fn([u64; 4]) -> u128 + Send + Sync>;

/// A target, its type, and the bit of the result at which its value starts.
pub type Output = (Target, Type, u32);

pub struct Decoder<'a> {
    /// The opcode without modifiers.
    pub name: &'a str,
    /// The modifiers that are types, in order.
    pub types: Vec<Type>,
    /// The other modifiers, until they are taken.
    modifiers: Vec<&'a str>,
    pub instruction: &'a Instruction<'a>,
    pub function: &'a Function<'a>,
    function_number: usize,
    first_op: u32,
    frame: &'a Frame<'a>,
    pub symbols: &'a Symbols<'a>,
    /// The operands that have been decoded.
    flow: RefCell<Flow>,
}

impl<'a> Decoder<'a> {
    pub fn new(
        instruction: &'a Instruction<'a>,
        function: &'a Function<'a>,
        function_number: usize,
        first_op: u32,
        frame: &'a Frame<'a>,
        symbols: &'a Symbols<'a>,
    ) -> Self {
        let mut parts = instruction.opcode.split('.');
        let name = parts.next().unwrap_or_default();
        let types = parts.clone().filter_map(Type::named).collect();
        let modifiers = parts.filter(|part| Type::named(part).is_none()).collect();
        Self {
            name,
            types,
            modifiers,
            instruction,
            function,
            function_number,
            first_op,
            frame,
            symbols,
            flow: RefCell::default(),
        }
    }

    /// The instruction's flow, once it has been lowered to `action`.
    pub fn take_flow(&self, action: &Action) -> Flow {
        let (flow, ty) = (self.flow.take(), self.types.last());
        let usage = match self.name {
            "st" => flow.usage,
            "shfl" => Usage::Shuffles,
            "mov" => Usage::Moves,
            "wgmma" => Usage::Accumulates,
            "ld" | "ldu" | "atom" | "red" | "tex" | "suld" | "sust" | "cp" | "mbarrier" => {
                Usage::Acts
            }
            _ if !matches!(action, Action::Run(_)) => Usage::Acts,
            "selp" => Usage::Selects,
            "or" if ty == Some(&Type::PREDICATE) => Usage::Absorbs(1),
            "and" => Usage::Absorbs(0),
            "mul" | "mad" if ty.is_some_and(|ty| ty.format().is_none()) => Usage::Absorbs(0),
            _ => Usage::Computes,
        };
        Flow { usage, ..flow }
    }

    /// Takes the first modifier that `read` understands.
    pub fn take_with<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (at, value) =
            self.modifiers.iter().enumerate().find_map(|(at, it)| Some((at, read(it)?)))?;
        self.modifiers.remove(at);
        Some(value)
    }

    /// Takes whichever of these modifiers is there.
    pub fn one_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        self.take_with(|modifier| choices.iter().copied().find(|choice| *choice == modifier))
    }

    pub fn require_one_of(&mut self, choices: &[&'static str]) -> Decoded<&'static str> {
        self.one_of(choices).ok_or_else(|| format!("it needs one of .{}", choices.join(", .")))
    }

    pub fn has(&mut self, modifier: &'static str) -> bool {
        self.one_of(&[modifier]).is_some()
    }

    /// `.rn` and its kin, with `suffix` after them.
    pub fn rounding(&mut self, suffix: &str) -> Option<Round> {
        self.take_with(|modifier| match modifier.strip_suffix(suffix)? {
            "rn" => Some(NEAREST),
            "rz" => Some(Round::TowardZero),
            "rm" => Some(Round::TowardNegative),
            "rp" => Some(Round::TowardPositive),
            _ => None,
        })
    }

    /// In a function other than a kernel, parameters are local memory.
    pub fn space(&mut self) -> Space {
        match self.take_with(Space::named) {
            Some(Space::Parameter) if !self.function.is_kernel => Space::Local,
            space => space.unwrap_or(Space::Generic),
        }
    }

    /// A modifier that nothing took would change the meaning in a way that we do not know.
    pub fn require_all_used(&self) -> Decoded<()> {
        self.modifiers
            .first()
            .map_or(Ok(()), |modifier| Err(format!("`.{modifier}` is not supported here")))
    }

    pub fn types<const N: usize>(&self) -> Decoded<[Type; N]> {
        self.types[..].try_into().map_err(|_| format!("it needs {N} type(s) that the emulator has"))
    }

    pub fn operands<const N: usize>(&self) -> Decoded<&'a [Operand<'a>; N]> {
        self.instruction.operands[..].try_into().map_err(|_| format!("it needs {N} operand(s)"))
    }

    fn resolve(&self, name: &str) -> Option<(usize, Declared<'a>)> {
        self.function.resolve(name, self.instruction.scope)
    }

    fn register(&self, name: &'a str) -> Option<(u32, Type)> {
        let (scope, Declared::Register(ty)) = self.resolve(name)? else { return None };
        Some((self.frame.indices[&(scope, name)], ty))
    }

    /// A variable's or a function's address, and the space that it is in.
    fn symbol(&self, name: &str, offset: u64) -> Decoded<(Source, Space)> {
        let symbol = match self.resolve(name) {
            Some((_, Declared::Variable(index))) => {
                match self.symbols.inner_shared.get(&(self.function_number, index)) {
                    Some(shared) => shared,
                    None => {
                        let start = u64::from(self.frame.place(index).start).wrapping_add(offset);
                        return Ok(
                            match self.function.is_kernel && index < self.function.parameters {
                                true => (Source::Constant(start), Space::Parameter),
                                false => (Source::Frame(start as u32), Space::Local),
                            },
                        );
                    }
                }
            }
            _ => self.symbols.names.get(name).ok_or_else(|| format!("`{name}` is not defined"))?,
        };
        if symbol.space == Space::Shared && self.symbols.is_hopper {
            let segment = (symbol.address / SHARED_SPACING) as u16;
            return Ok((Source::Special(Special::Shared(segment, offset as i32)), symbol.space));
        }
        Ok((Source::Constant(symbol.address.wrapping_add(offset)), symbol.space))
    }

    pub fn source(&self, operand: &Operand<'a>, ty: Type) -> Decoded<Source> {
        self.find_source(operand, ty).inspect(|&source| self.flow.borrow_mut().reads.push(source))
    }

    fn find_source(&self, operand: &Operand<'a>, ty: Type) -> Decoded<Source> {
        let (name, offset, is_negated) = match *operand {
            Operand::Number(number) => return Ok(Source::Constant(number.bits(ty))),
            Operand::Name("WARP_SZ", 0) => return Ok(Source::Constant(32)),
            Operand::Name(name, offset) => (name, offset, false),
            Operand::Not(name) => (name, 0, true),
            _ => return Err("an operand has the wrong form".into()),
        };
        match self.register(name) {
            Some((index, Type::PREDICATE)) if ty == Type::PREDICATE => {
                Ok(Source::Predicate(Predicate { index, is_negated }))
            }
            Some((index, held))
                if ty != Type::PREDICATE && held.bits >= ty.bits && offset == 0 && !is_negated =>
            {
                Ok(if held.bits == 64 { Source::Wide(index) } else { Source::Narrow(index) })
            }
            Some(_) => Err(format!("`{name}` has the wrong type")),
            None => Special::named(name).map_or_else(
                || Ok(self.symbol(name, offset)?.0),
                |special| Ok(Source::Special(special)),
            ),
        }
    }

    /// An operand that must be known when the module is loaded.
    pub fn number(&self, operand: &Operand<'a>) -> Decoded<u64> {
        match self.source(operand, Type::U32)? {
            Source::Constant(number) => Ok(number),
            _ => Err("it needs a number, not a register".into()),
        }
    }

    pub fn input(&self, operand: &Operand<'a>, ty: Type) -> Decoded<Input> {
        Ok((self.source(operand, ty)?, ty))
    }

    pub fn target(&self, operand: &Operand<'a>, ty: Type) -> Decoded<Target> {
        self.find_target(operand, ty).inspect(|it| self.flow.borrow_mut().writes.extend(it.slot()))
    }

    fn find_target(&self, operand: &Operand<'a>, ty: Type) -> Decoded<Target> {
        let Operand::Name(name, 0) = *operand else {
            return Err("its result must go to a register".into());
        };
        match self.register(name) {
            None if name == "_" => Ok(Target::Nowhere),
            None => Err(format!("`{name}` is not a register")),
            Some((index, Type::PREDICATE)) if ty == Type::PREDICATE => Ok(Target::Predicate(index)),
            Some((_, held)) if ty == Type::PREDICATE || held.bits < ty.bits => {
                Err(format!("`{name}` has the wrong type"))
            }
            Some((index, held)) => {
                Ok(if held.bits == 64 { Target::Wide(index) } else { Target::Narrow(index) })
            }
        }
    }

    /// `d` or `d|p`: the first target, and a predicate.
    pub fn target_pair(&self, operand: &Operand<'a>, ty: Type) -> Decoded<[Target; 2]> {
        match operand {
            Operand::Pair(pair) => {
                Ok([self.target(&pair[0], ty)?, self.target(&pair[1], Type::PREDICATE)?])
            }
            _ => Ok([self.target(operand, ty)?, Target::Nowhere]),
        }
    }

    pub fn address(&self, operand: &Operand<'a>, space: Space) -> Decoded<Address> {
        let (base, offset, space) = match operand {
            Operand::Address(inner) => match **inner {
                Operand::Number(number) => (Source::Constant(number.bits(Type::U64)), 0, space),
                Operand::Name(name, offset) if self.register(name).is_some() => {
                    (self.source(&Operand::Name(name, 0), Type::U32)?, offset, space)
                }
                Operand::Name(name, offset) => {
                    let (base, own_space) = self.symbol(name, 0)?;
                    // A kernel's `.param` for a call is in its frame, unlike its own parameters.
                    (
                        base,
                        offset,
                        if matches!(space, Space::Generic | Space::Parameter) {
                            own_space
                        } else {
                            space
                        },
                    )
                }
                _ => return Err("the address has the wrong form".into()),
            },
            _ => return Err("it needs an address in brackets".into()),
        };
        let address = Address { space, base, offset };
        self.flow.borrow_mut().usage = Usage::Stores(address);
        Ok(address)
    }

    pub fn guard(&self) -> Decoded<Option<Predicate>> {
        match self
            .instruction
            .guard
            .as_ref()
            .map(|guard| self.source(guard, Type::PREDICATE))
            .transpose()?
        {
            Some(Source::Predicate(predicate)) => Ok(Some(predicate)),
            Some(_) => Err("its guard is not a predicate".into()),
            None => Ok(None),
        }
    }

    /// The instructions that a label, or a list of branch targets, stands for.
    pub fn labels(&self, operand: &Operand<'a>) -> Decoded<Vec<u32>> {
        let Operand::Name(name, 0) = *operand else { return Err("it needs a label".into()) };
        let names = if let Some((_, Declared::BranchTargets(names))) = self.resolve(name) {
            names
        } else {
            vec![name]
        };
        let find = |name| match self.resolve(name) {
            Some((_, Declared::Label(at))) => Ok(self.first_op + at as u32),
            _ => Err(format!("`{name}` is not a label")),
        };
        names.into_iter().map(find).collect()
    }

    /// Where a call's argument or result is in the frame.
    pub fn parameter(&self, operand: &Operand<'a>) -> Decoded<Range<u32>> {
        if let Operand::Name(name, 0) = *operand
            && let Some((_, Declared::Variable(index))) = self.resolve(name)
            && let (Source::Frame(_), _) = self.symbol(name, 0)?
        {
            return Ok(self.frame.place(index));
        }
        Err("a call passes only `.param` variables".into())
    }

    /// The usual shape: `op d, a, b, ..`, with these types for `d` and for the rest.
    pub fn compute(
        &self,
        result: Type,
        inputs: &[Type],
        meaning: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) -> Decoded<Action> {
        let (target, inputs) = self.shape(inputs)?;
        Ok(each_thread(
            vec![(self.target(target, result)?, result, 0)],
            inputs,
            Box::new(move |values| meaning(values).into()),
        ))
    }

    /// The first operand, and the others as inputs of these types.
    pub fn shape(&self, types: &[Type]) -> Decoded<(&'a Operand<'a>, Vec<Input>)> {
        let operands =
            self.instruction.operands.split_first().filter(|(_, rest)| rest.len() == types.len());
        let (first, rest) =
            operands.ok_or_else(|| format!("it needs {} operands", types.len() + 1))?;
        Ok((
            first,
            rest.iter()
                .zip(types)
                .map(|(operand, &ty)| self.input(operand, ty))
                .collect::<Decoded<_>>()?,
        ))
    }
}

/// Runs `meaning` for each active thread.
pub fn each_thread(outputs: Vec<Output>, inputs: Vec<Input>, meaning: Meaning) -> Action {
    Action::Run(Box::new(move |lanes| {
        let (mut values, mut results) = ([[0; 32]; 4], [0; 32]);
        values.iter_mut().zip(&inputs).for_each(|(values, &input)| *values = lanes.read(input));
        for lane in each_lane(lanes.mask) {
            results[lane] =
                meaning([values[0][lane], values[1][lane], values[2][lane], values[3][lane]]);
        }
        for &(target, ty, shift) in &outputs {
            lanes.write(
                target,
                &crate::run::per_lane(|lane| ty.extend((results[lane] >> shift) as u64)),
            );
        }
        Ok(())
    }))
}
