//! What the lanes of a warp do together: shuffles, votes, matches and reductions.

use super::decoder::{Decoded, Decoder};
use crate::{
    code::{Action, Collective, Input, Source, Target},
    ptx::Type,
    run::{each_lane, per_lane},
};

pub const OPCODES: &[&str] = &["shfl", "vote", "match", "redux", "activemask", "elect"];

const U32: Type = Type::U32;

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    if it.name == "elect" {
        return elect(it);
    }
    let [ty] = it.types()?;
    if it.name == "activemask" {
        let target = it.target(&it.operands::<1>()?[0], U32)?;
        return Ok(Action::Run(Box::new(move |lanes| {
            lanes.write(target, &[lanes.mask.into(); 32]);
            Ok(())
        })));
    }
    it.require_one_of(&["sync"])?;
    match it.name {
        "shfl" => shuffle(it),
        "vote" => {
            let mode = it.require_one_of(&["all", "any", "uni", "ballot"])?;
            among_members(it, ty, Type::PREDICATE, move |_, members, votes| {
                let yes = matching(members, votes, 1);
                let result = match mode {
                    "all" => (yes == members).into(),
                    "any" => (yes != 0).into(),
                    "uni" => (yes == 0 || yes == members).into(),
                    _ => yes,
                };
                (result.into(), false)
            })
        }
        "match" => {
            let needs_all = it.require_one_of(&["any", "all"])? == "all";
            among_members(it, U32, ty, move |lane, members, values| {
                match matching(members, values, values[lane]) {
                    alike if needs_all && alike != members => (0, false),
                    alike => (alike.into(), true),
                }
            })
        }
        _ => {
            let operation = it.require_one_of(&["add", "min", "max", "and", "or", "xor"])?;
            let combine = move |a: i128, b: i128| match operation {
                "add" => a + b,
                "min" => a.min(b),
                "max" => a.max(b),
                "and" => a & b,
                "or" => a | b,
                _ => a ^ b,
            };
            among_members(it, ty, ty, move |_, members, values| {
                (
                    each_lane(members)
                        .map(|lane| ty.integer(values[lane]))
                        .reduce(combine)
                        .unwrap_or(0) as u64,
                    false,
                )
            })
        }
    }
}

/// The leader is the lowest member.
fn elect(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["sync"])?;
    let [target, members] = it.operands()?;
    let (targets, members) = (it.target_pair(target, U32)?, it.source(members, U32)?);
    Ok(collective(it, targets, (Source::Constant(0), U32), members, move |lanes| {
        let leaders =
            lanes.get::<u32>(members).map(|it| (it & lanes.threads.live).trailing_zeros());
        per_lane(|lane| (leaders[lane].into(), leaders[lane] as usize == lane))
    }))
}

/// The members whose value is `wanted`.
fn matching(members: u32, values: &[u64; 32], wanted: u64) -> u32 {
    each_lane(members)
        .filter(|&lane| values[lane] == wanted)
        .fold(0, |lanes, lane| lanes | 1 << lane)
}

/// `op d|p, a, members`, where `result` gives one lane's `d` and `p` from its members and all their `a`.
fn among_members(
    it: &Decoder,
    result_type: Type,
    value_type: Type,
    result: impl Fn(usize, u32, &[u64; 32]) -> (u64, bool) + Send + Sync + 'static,
) -> Decoded<Action> {
    let (target, inputs) = it.shape(&[value_type, U32])?;
    let members = inputs[1].0;
    Ok(collective(it, it.target_pair(target, result_type)?, inputs[0], members, move |lanes| {
        let (masks, mut results) = (lanes.get::<u32>(members), [(0, false); 32]);
        for lane in each_lane(lanes.mask) {
            results[lane] = result(lane, masks[lane] & lanes.threads.live, &lanes.threads.offers);
        }
        results
    }))
}

fn shuffle(it: &mut Decoder) -> Decoded<Action> {
    let mode = it.require_one_of(&["up", "down", "bfly", "idx"])?;
    let (target, inputs) = it.shape(&[U32; 4])?;
    let (distance, control) = (inputs[1].0, inputs[2].0);
    let targets = it.target_pair(target, U32)?;
    Ok(collective(it, targets, inputs[0], inputs[3].0, move |lanes| {
        let (distances, controls) = (lanes.get::<i32>(distance), lanes.get::<i32>(control));
        let sources = per_lane(|me| {
            // The control holds which bits of a lane name its segment, and the bound within that.
            let (lane, distance, segment) = (me as i32, distances[me] & 31, controls[me] >> 8 & 31);
            let bound = lane & segment | controls[me] & 31 & !segment;
            let (other, is_inside) = match mode {
                "up" => (lane - distance, lane - distance >= bound),
                "down" => (lane + distance, lane + distance <= bound),
                "bfly" => (lane ^ distance, lane ^ distance <= bound),
                _ => (
                    lane & segment | distance & !segment,
                    lane & segment | distance & !segment <= bound,
                ),
            };
            (if is_inside { other as usize } else { me }, is_inside)
        });
        if lanes.block.sanitizer.is_some() {
            lanes.observe_shuffle(targets[0], &sources.map(|(source, _)| source));
        }
        per_lane(|lane| (lanes.threads.offers[sources[lane].0], sources[lane].1))
    }))
}

fn collective(
    it: &Decoder,
    [target, predicate]: [Target; 2],
    offer: Input,
    members: Source,
    results: impl Fn(&mut crate::run::Lanes) -> [(u64, bool); 32] + Send + Sync + 'static,
) -> Action {
    Action::Collective(Box::new(Collective {
        opcode: it.instruction.opcode.into(),
        members,
        offer,
        finish: Box::new(move |lanes| {
            let results = results(lanes);
            lanes.write(target, &per_lane(|lane| results[lane].0));
            lanes.write(predicate, &per_lane(|lane| results[lane].1.into()));
            Ok(())
        }),
    }))
}
