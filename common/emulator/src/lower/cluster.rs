//! What reaches beyond one block: a cluster's addresses and its barrier, and the wait for an earlier grid.

use super::decoder::{Decoded, Decoder};
use crate::{
    FaultKind,
    code::{Action, window},
    fault::Trouble,
    ptx::{Space, Type},
    run::each_lane,
};

pub const OPCODES: &[&str] = &["mapa", "getctarank", "griddepcontrol"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    if it.name == "griddepcontrol" {
        // A grid starts only when the one before it has ended.
        it.require_one_of(&["wait", "launch_dependents"])?;
        return it.operands::<0>().map(|_| Action::Run(Box::new(|_| Ok(()))));
    }
    let ([ty], is_generic) = (it.types()?, it.space() != Space::Shared);
    let (target, inputs) = it.shape(&[ty, Type::U32][..if it.name == "mapa" { 2 } else { 1 }])?;
    let target = it.target(target, if it.name == "mapa" { ty } else { Type::U32 })?;
    let window = if is_generic { window::SHARED } else { 0 };
    Ok(Action::Run(Box::new(move |lanes| {
        let (mut values, ranks) = (lanes.read(inputs[0]), inputs.get(1).map(|&it| lanes.read(it)));
        for lane in each_lane(lanes.mask) {
            if window::of(values[lane]) != window {
                return Err(Trouble::new(
                    FaultKind::IllegalAddress,
                    lane,
                    "a cluster's address outside shared memory",
                ));
            }
            values[lane] = match ranks {
                Some(ranks) => {
                    window + lanes.in_block(values[lane] - window, ranks[lane] as u32, lane)?
                }
                None => lanes.block.owner(lanes.grid, values[lane] - window).into(),
            };
        }
        lanes.write(target, &values);
        Ok(())
    })))
}

/// `barrier.cluster`. A relaxed arrival counts as a release.
pub fn barrier(it: &mut Decoder) -> Decoded<Action> {
    it.has("aligned");
    it.one_of(&["release", "acquire", "relaxed"]);
    it.operands::<0>()?;
    Ok(match it.require_one_of(&["arrive", "wait"])? {
        "arrive" => Action::Run(Box::new(|lanes| lanes.arrive_in_cluster())),
        _ => Action::Wait(Box::new(|lanes| lanes.wait_for_cluster())),
    })
}
