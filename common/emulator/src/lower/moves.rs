//! Moves, and the arithmetic of generic addresses.

use super::decoder::{Decoded, Decoder, each_thread};
use crate::{
    Kind,
    code::{Action, window},
    ptx::{Class, Operand, Space, Type},
    run::per_lane,
};

pub const OPCODES: &[&str] = &["mov", "cvta", "isspacep"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    match it.name {
        "mov" => copy(it),
        "cvta" => {
            let ([ty], window) = (it.types()?, it.space().window());
            let change = if it.has("to") { window.wrapping_neg() } else { window };
            it.compute(ty, &[ty], move |[a, ..]| a.wrapping_add(change))
        }
        _ => {
            let (space, [target, address]) = (it.space(), it.operands()?);
            let (target, address) =
                (it.target(target, Type::PREDICATE)?, it.input(address, Type::U64)?);
            Ok(Action::Run(Box::new(move |lanes| {
                let (addresses, memory) =
                    (lanes.read(address), &lanes.grid.kernel.globals().memory);
                let space_of = |address| match window::of(address) {
                    window::SHARED => Space::Shared,
                    window::LOCAL => Space::Local,
                    window::PARAMETER => Space::Parameter,
                    _ if space == Space::Constant
                        && memory.kind_at(address) == Some(Kind::Constant) =>
                    {
                        space
                    }
                    _ => Space::Global,
                };
                lanes.write(target, &per_lane(|lane| (space_of(addresses[lane]) == space).into()));
                Ok(())
            })))
        }
    }
}

/// `mov`, which also packs a vector into one register, and unpacks it.
fn copy(it: &Decoder) -> Decoded<Action> {
    let [ty] = it.types()?;
    let piece = |parts: &[Operand]| match parts.len() as u32 {
        count @ (1 | 2 | 4) if ty.bits >= 8 * count => {
            Ok(Type { class: Class::Bits, bits: ty.bits / count })
        }
        _ => Err("the vector has the wrong length".to_owned()),
    };
    match it.operands()? {
        [Operand::Vector(parts), whole] => {
            let piece = piece(parts)?;
            let outputs = (0..)
                .zip(parts)
                .map(|(i, part)| Ok((it.target(part, piece)?, piece, i * piece.bits)));
            Ok(each_thread(
                outputs.collect::<Decoded<_>>()?,
                vec![it.input(whole, ty)?],
                Box::new(|[a, ..]| a.into()),
            ))
        }
        [whole, Operand::Vector(parts)] => {
            let piece = piece(parts)?;
            let inputs = parts.iter().map(|part| it.input(part, piece)).collect::<Decoded<_>>()?;
            let pack = move |parts: [u64; 4]| {
                parts
                    .into_iter()
                    .rev()
                    .fold(0, |whole: u128, part| whole << piece.bits | u128::from(part))
            };
            Ok(each_thread(vec![(it.target(whole, ty)?, ty, 0)], inputs, Box::new(pack)))
        }
        _ => it.compute(ty, &[ty], |[a, ..]| a),
    }
}
