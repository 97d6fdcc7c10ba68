//! `cp.async`: copies from global to shared memory, in the background.

use super::{
    bulk_copy,
    decoder::{Decoded, Decoder},
    mbarrier,
};
use crate::{
    code::Action,
    ptx::{Space, Type},
};

pub const OPCODES: &[&str] = &["cp"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["async"])?;
    if it.has("bulk") {
        return bulk_copy::lower(it);
    }
    if it.has("mbarrier") {
        return mbarrier::after_copies(it);
    }
    let (ends_group, pending) =
        match it.require_one_of(&["ca", "cg", "commit_group", "wait_group", "wait_all"])? {
            "commit_group" => it.operands::<0>().map(|_| (true, usize::MAX))?,
            "wait_all" => it.operands::<0>().map(|_| (true, 0))?,
            "wait_group" => (false, it.number(&it.operands::<1>()?[0])? as usize),
            cache => {
                it.take_with(|hint| hint.starts_with("L2::").then_some(()));
                let (to, from, bytes, read) = match &it.instruction.operands[..] {
                    [to, from, bytes] => (to, from, bytes, bytes),
                    [to, from, bytes, read] => (to, from, bytes, read),
                    _ => return Err("it needs 3 or 4 operands".into()),
                };
                let (spaces, bytes) = ([it.space(), it.space()], it.number(bytes)?);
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
