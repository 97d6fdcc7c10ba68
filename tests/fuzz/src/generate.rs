//! Fills the grammar's holes at random.

use crate::{
    case::{Case, Statement},
    grammar::*,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// Cases share a module with those that have the same quotient by this.
pub const MODULE_CASES: u64 = 500;

const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];

/// Which threads are known to be at a statement together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Together {
    None,
    Warp,
    Block,
}

/// What the type holes of one piece stand for.
#[derive(Clone, Copy)]
struct Types {
    wanted: &'static str,
    other: &'static str,
    signed: &'static str,
    float: &'static str,
}

struct Generator {
    random: Xoshiro256PlusPlus,
    /// A function has few types, so that its statements share their variables. The first is signed.
    integers: [&'static str; 3],
    /// Each type's sort is long to compile, so a module has one.
    library_type: &'static str,
}

/// The same number always gives the same function.
pub fn case(number: u64) -> Case {
    let all = [UNSIGNED, SIGNED].concat();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(number);
    let mut any = |types: &[&'static str]| types[random.random_range(0..types.len())];
    let integers = [any(&SIGNED), any(&all), any(&all)];
    let library_type = all[(number / MODULE_CASES * 5 + 3) as usize % all.len()];
    let mut generator = Generator { random, integers, library_type };

    let together = if generator.chance(0.2) { Together::Block } else { Together::None };
    let length = generator.random.random_range(3..=6);
    let body = (0..length).map(|_| generator.statement(together, 2)).collect();
    Case { number, array_length: generator.pick(&[1, 2, 3, 4, 5, 7, 8, 11]), body }
}

impl Generator {
    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    fn types(&mut self) -> Types {
        let integers = self.integers;
        let (wanted, other) = (self.pick(&integers), self.pick(&integers));
        Types { wanted, other, signed: integers[0], float: self.pick(&["f32", "f64"]) }
    }

    /// `depth` is how many more blocks may nest in it.
    fn statement(&mut self, together: Together, depth: u32) -> Statement {
        let types = self.types();
        let pieces = match self.random.random_range(0..100) {
            _ if depth == 0 => ASSIGNMENTS,
            _ if together == Together::Block && self.chance(0.35) => BLOCKS,
            _ if together >= Together::Warp && self.chance(0.5) => WARPS,
            0..22 => CONTROL,
            22..34 => POINTERS,
            34..46 => AGGREGATES,
            46..56 => SLICES,
            56..60 => LIBRARY,
            60..63 if !types.wanted.ends_with("128") => ATOMICS,
            _ => ASSIGNMENTS,
        };
        let piece = self.pick(pieces);
        let mut statement = Statement::default();
        let mut holes = piece.split('$');
        statement.text.extend(holes.next());
        for rest in holes {
            let together = match &rest[..1] {
                "B" => Together::None,
                "W" => Together::Warp,
                "G" => Together::Block,
                hole => {
                    statement.text += &(self.fill(hole, types, depth.max(1)) + &rest[1..]);
                    continue;
                }
            };
            let length = if self.chance(0.25) { 2 } else { 1 };
            let body = (0..length).map(|_| self.statement(together, depth - 1)).collect();
            statement.add_block(body, &rest[1..]);
        }
        statement
    }

    /// One of `pieces`, with its holes filled.
    fn expression(&mut self, pieces: &[&str], types: Types, depth: u32) -> String {
        let mut holes = self.pick(pieces).split('$');
        let start = holes.next().unwrap_or_default().to_owned();
        holes.fold(start, |text, rest| text + &self.fill(&rest[..1], types, depth) + &rest[1..])
    }

    fn fill(&mut self, hole: &str, types: Types, depth: u32) -> String {
        let Types { wanted, other, signed, float } = types;
        match hole {
            "T" => wanted.into(),
            "U" => other.into(),
            "S" => signed.into(),
            "F" => float.into(),
            "M" => self.library_type.into(),
            "A" => format!("Atomic{}{}", wanted[..1].to_uppercase(), &wanted[1..]),
            "t" => self.integer(wanted, depth),
            "u" => self.integer(other, depth),
            "s" => self.integer(signed, depth),
            "m" => format!("({} as {})", self.integer(other, depth), self.library_type),
            "n" => format!("({} as u32)", self.integer(other, depth)),
            "i" => format!("({} as usize % LEN)", self.integer(other, depth.min(1))),
            "f" if depth == 0 || self.chance(0.3) => self.variable(float),
            "f" => {
                let types = Types { float, ..self.types() };
                self.expression(FLOATS, types, depth - 1)
            }
            "c" => {
                let types = self.types();
                let has_operands = |piece: &&&str| depth > 0 || !piece.contains("$c");
                let pieces: Vec<&str> = CONDITIONS.iter().filter(has_operands).copied().collect();
                self.expression(&pieces, types, depth.saturating_sub(1))
            }
            "x" => self.variable(wanted),
            "y" => self.variable(other),
            "z" => self.variable(signed),
            "w" => self.variable(float),
            "a" => format!("array_{wanted}"),
            "k" => self.literal(wanted),
            "q" => self.literal(signed),
            "p" => format!("{}{wanted}", self.pick(&[1, 2, 3, 7, 8, 10, 15, 31, 64, 100, 127])),
            "r" => {
                format!("({}{float})", self.pick(&["0.5", "-1.0", "3.0", "0.1", "-1e9", "1e30"]))
            }
            "d" => self.random.random_range(1..=7).to_string(),
            "o" => self.pick(&["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"]).into(),
            _ => unreachable!("the grammar has no hole ${hole}"),
        }
    }

    fn integer(&mut self, wanted: &'static str, depth: u32) -> String {
        if depth > 0 && self.chance(0.7) {
            let types = Types { wanted, ..self.types() };
            return self.expression(INTEGERS, types, depth - 1);
        }
        match self.random.random_range(0..12) {
            0 => format!("(i as {wanted})"),
            1 => format!("(h as {wanted})"),
            _ => self.variable(wanted),
        }
    }

    fn variable(&mut self, ty: &str) -> String {
        format!("{}_{ty}", self.pick(&["x", "y"]))
    }

    fn literal(&mut self, ty: &str) -> String {
        let small = self.random.random_range(1..=127);
        match self.random.random_range(0..8) {
            0 => format!("{ty}::MIN"),
            1 => format!("{ty}::MAX"),
            2 => format!("({ty}::MAX - {small})"),
            3 => format!("(-{small}i8 as {ty})"),
            4 => format!("({:#x}u64 as {ty})", self.random.random::<u64>()),
            _ => format!("{small}{ty}"),
        }
    }
}
