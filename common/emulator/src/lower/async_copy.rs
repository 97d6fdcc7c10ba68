//! `cp.async`: copies from global to shared memory, in the background.

use super::decoder::{Decoded, Decoder};
use crate::{
    code::{Action, Source},
    ptx::{Space, Type},
};

pub const OPCODES: &[&str] = &["cp"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["async"])?;
    let number = |it: &Decoder, operand| match it.source(operand, Type::U32)? {
        Source::Constant(number) => Ok(number),
        _ => Err(String::from("it needs a number, not a register")),
    };
    let (ends_group, pending) =
        match it.require_one_of(&["ca", "cg", "commit_group", "wait_group", "wait_all"])? {
            "commit_group" => it.operands::<0>().map(|_| (true, usize::MAX))?,
            "wait_all" => it.operands::<0>().map(|_| (true, 0))?,
            "wait_group" => (false, number(it, &it.operands::<1>()?[0])? as usize),
            cache => {
                it.take_with(|hint| hint.starts_with("L2::").then_some(()));
                let (to, from, bytes, read) = match &it.instruction.operands[..] {
                    [to, from, bytes] => (to, from, bytes, bytes),
                    [to, from, bytes, read] => (to, from, bytes, read),
                    _ => return Err("it needs 3 or 4 operands".into()),
                };
                let (spaces, bytes) = ([it.space(), it.space()], number(it, bytes)?);
                if spaces != [Space::Shared, Space::Global]
                    || !matches!((cache, bytes), (_, 16) | ("ca", 4 | 8))
                {
                    return Err("it copies 4, 8 or 16 bytes from global to shared memory".into());
                }
                let (to, from) = (it.address(to, Space::Shared)?, it.address(from, Space::Global)?);
                let read = it.source(read, Type::U32)?;
                return Ok(Action::Run(Box::new(move |lanes| {
                    lanes.start_copy(to, from, bytes as u32, read)
                })));
            }
        };
    Ok(Action::Run(Box::new(move |lanes| {
        if ends_group {
            lanes.end_copy_group();
        }
        lanes.wait_for_copies(pending)
    })))
}
