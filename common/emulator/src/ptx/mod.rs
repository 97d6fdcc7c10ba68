//! PTX as it is written: the text's structure, with no name resolved yet.

mod body;
mod lexer;
mod parser;
mod types;

pub use parser::parse;
pub use types::{Class, Space, Type};

use std::{collections::HashMap, fmt};

/// Why a module does not load.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PtxError {
    /// The line of the PTX, from 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

impl PtxError {
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

impl fmt::Display for PtxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PTX line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for PtxError {}

#[derive(Default)]
pub struct Unit<'a> {
    /// The PTX version, such as 6.3.
    pub version: f64,
    /// The number of its `.target`, such as 75.
    pub target: u32,
    /// Whether that is `sm_90a`, with the instructions that only Hopper has.
    pub is_hopper: bool,
    pub files: HashMap<u64, &'a str>,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
}

impl Unit<'_> {
    /// Takes in another module, whose files get new numbers.
    fn link(&mut self, mut other: Self) {
        let shift = self.files.keys().max().map_or(0, |last| last.wrapping_add(1));
        let instructions = other.functions.iter_mut().flat_map(|it| &mut it.instructions);
        for (file, _) in instructions.filter_map(|it| it.source.as_mut()) {
            *file = file.wrapping_add(shift);
        }
        self.files
            .extend(other.files.into_iter().map(|(file, name)| (file.wrapping_add(shift), name)));
        self.variables.append(&mut other.variables);
        self.functions.append(&mut other.functions);
        self.is_hopper |= other.is_hopper;
        (self.version, self.target) =
            (self.version.max(other.version), self.target.max(other.target));
    }
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub line: u32,
    pub space: Space,
    pub element: Type,
    pub size: u64,
    pub alignment: u64,
    pub is_extern: bool,
    pub initial: Vec<Datum<'a>>,
}

/// One element of an initialiser.
pub enum Datum<'a> {
    Number(Number),
    /// The bits of `mask` in the address of a variable or function, moved down to bit 0.
    Address {
        name: &'a str,
        offset: u64,
        mask: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(u64),
    Single(u32),
    Double(u64),
}

pub struct Function<'a> {
    pub name: &'a str,
    pub line: u32,
    pub is_kernel: bool,
    /// The results, then the parameters, then the variables of the body.
    pub variables: Vec<Variable<'a>>,
    pub results: usize,
    pub parameters: usize,
    pub max_threads: Option<u64>,
    pub required_block: Option<[u64; 3]>,
    pub required_cluster: Option<[u64; 3]>,
    /// The pairs of braces. A function that is only declared has none.
    pub scopes: Vec<Scope<'a>>,
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub parent: Option<usize>,
    pub names: HashMap<&'a str, Declared<'a>>,
    /// `%r<8>` declares `%r0` to `%r7`.
    pub numbered: HashMap<&'a str, (Type, u64)>,
}

#[derive(Clone)]
pub enum Declared<'a> {
    Register(Type),
    /// An index into the function's variables.
    Variable(usize),
    /// An index into its instructions.
    Label(usize),
    BranchTargets(Vec<&'a str>),
}

pub struct Instruction<'a> {
    /// A predicate, perhaps negated.
    pub guard: Option<Operand<'a>>,
    /// With all its modifiers, as in `ld.global.f32`.
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
    pub scope: usize,
    pub line: u32,
    /// The file's number and the line, from the last `.loc`.
    pub source: Option<(u64, u64)>,
    /// Whether the compiler has moved it there and dropped its own line.
    pub is_moved: bool,
}

#[derive(Debug)]
pub enum Operand<'a> {
    /// A name, plus an offset if it is a variable's.
    Name(&'a str, u64),
    Not(&'a str),
    Number(Number),
    /// `[a]`
    Address(Box<Operand<'a>>),
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`
    List(Vec<Operand<'a>>),
    /// `a|b`
    Pair(Vec<Operand<'a>>),
}

impl<'a> Function<'a> {
    /// What `name` means in a scope, and the scope that declares it.
    pub fn resolve(&self, name: &str, scope: usize) -> Option<(usize, Declared<'a>)> {
        let mut outwards = std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent);
        let (prefix, digits) =
            name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        outwards.find_map(|index| {
            let scope = &self.scopes[index];
            let numbered = || {
                let &(ty, count) = scope.numbered.get(prefix)?;
                (digits.parse::<u64>().ok()? < count).then_some(Declared::Register(ty))
            };
            Some((index, scope.names.get(name).cloned().or_else(numbered)?))
        })
    }
}

impl<'a> Operand<'a> {
    /// Calls `visit` with each name in the operand.
    pub fn for_each_name(&self, visit: &mut impl FnMut(&'a str)) {
        match self {
            Self::Name(name, _) | Self::Not(name) => visit(name),
            Self::Number(_) => {}
            Self::Address(inner) => inner.for_each_name(visit),
            Self::Vector(items) | Self::List(items) | Self::Pair(items) => {
                items.iter().for_each(|item| item.for_each_name(visit));
            }
        }
    }
}

impl Number {
    /// Its bits as a value of type `ty`.
    pub fn bits(self, ty: Type) -> u64 {
        let value = match self {
            Self::Integer(bits) => return bits,
            Self::Single(bits) if ty != Type::F64 => return bits.into(),
            Self::Single(bits) => f32::from_bits(bits).into(),
            Self::Double(bits) => f64::from_bits(bits),
        };
        ty.format()
            .map_or(value.to_bits(), |format| format.narrow(crate::softfloat::NEAREST, value))
    }
}
