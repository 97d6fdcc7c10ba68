//! `cp.async.bulk`: the TMA's copies, of a run of bytes or of a box of a tensor.

use super::decoder::{Decoded, Decoder};
use crate::{
    code::{Action, Address, Source},
    ptx::{Operand, Space, Type},
    run::{Extent, Far, Lanes, each_lane},
};

const REDUCTIONS: &[&str] = &["add", "min", "max", "inc", "dec", "and", "or", "xor"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    if it.has("commit_group") {
        it.operands::<0>()?;
        return Ok(Action::Run(Box::new(|lanes| {
            lanes.end_store_group();
            Ok(())
        })));
    }
    if it.has("wait_group") {
        let (only_reads, latest) = (it.has("read"), it.number(&it.operands::<1>()?[0])? as u32);
        return Ok(Action::Run(Box::new(move |lanes| {
            lanes.wait_for_stores(latest, only_reads);
            Ok(())
        })));
    }

    let rank =
        it.has("tensor").then(|| it.require_one_of(&["1d", "2d", "3d", "4d", "5d"])).transpose()?;
    let rank = rank.map(|name| usize::from(name.as_bytes()[0] - b'0'));
    it.has("tile");
    let reduction = it.has("reduce").then(|| it.require_one_of(REDUCTIONS)).transpose()?;
    let (spaces, is_multicast) = ([it.space(), it.space()], it.has("multicast::cluster"));
    let is_store = spaces[0] == Space::Global;
    it.require_one_of(if is_store { &["bulk_group"] } else { &["mbarrier::complete_tx::bytes"] })?;
    let mut operands = &it.instruction.operands[..];
    if it.has("L2::cache_hint") {
        operands = operands.split_last().map_or(&[], |(_, rest)| rest);
    }
    let is_known = match spaces {
        [Space::Global, Space::Shared] => !is_multicast && (reduction.is_none() || rank.is_some()),
        [Space::Shared, Space::Global] => reduction.is_none(),
        _ => false,
    };
    let ([to, from, rest @ ..], true) = (operands, is_known) else {
        return Err(
            "the emulator copies between global and shared memory, and reduces only to a tensor"
                .into(),
        );
    };
    let (near, far) = if is_store { (from, to) } else { (to, from) };
    let (far, rest) = match (rank, rest) {
        (Some(rank), _) => (tensor(it, far, rank)?, rest),
        (None, [bytes, rest @ ..]) => {
            (Operands::Run(it.address(far, Space::Global)?, it.source(bytes, Type::U32)?), rest)
        }
        _ => return Err("it needs a size".into()),
    };
    let near = it.address(near, Space::Shared)?;
    let signal = match (rest, is_store, is_multicast) {
        ([], true, _) => None,
        ([barrier], false, false) => Some((it.address(barrier, Space::Shared)?, None)),
        ([barrier, blocks], false, true) => {
            let mask = Type::named("b16").expect("it is a type");
            Some((it.address(barrier, Space::Shared)?, Some(it.source(blocks, mask)?)))
        }
        _ => return Err("it has the wrong number of operands".into()),
    };

    Ok(Action::Run(Box::new(move |lanes| {
        each_lane(lanes.mask).try_for_each(|lane| {
            let (near, far) = (lanes.addresses(near)[lane], far.of(lanes, lane));
            let extent = Extent::new(lanes, lane, far)?;
            let Some((barrier, blocks)) = signal else {
                return lanes.start_store(lane, &extent, near, reduction);
            };
            let blocks = blocks.map(|it| lanes.get::<u32>(it)[lane] & 0xffff);
            lanes.start_load(lane, &extent, near, lanes.addresses(barrier)[lane], blocks)
        })
    })))
}

/// Those that say what is copied in global memory.
enum Operands {
    Run(Address, Source),
    Tensor(Address, Vec<Source>),
}

impl Operands {
    fn of(&self, lanes: &Lanes, lane: usize) -> Far {
        match self {
            &Self::Run(start, bytes) => {
                Far::Run(lanes.addresses(start)[lane], lanes.get::<u32>(bytes)[lane])
            }
            Self::Tensor(map, corner) => {
                let corner = corner.iter().map(|&it| lanes.get::<i32>(it)[lane]);
                Far::Tensor(lanes.addresses(*map)[lane], corner.collect())
            }
        }
    }
}

/// `[map, {x, y}]`
fn tensor<'a>(it: &Decoder<'a>, operand: &Operand<'a>, rank: usize) -> Decoded<Operands> {
    if let Operand::Address(inner) = operand
        && let Operand::List(parts) = &**inner
        && let [Operand::Name(map, offset), Operand::Vector(corner)] = &parts[..]
        && corner.len() == rank
    {
        let map =
            it.address(&Operand::Address(Box::new(Operand::Name(map, *offset))), Space::Generic)?;
        let corner = corner.iter().map(|coordinate| it.source(coordinate, Type::U32));
        return Ok(Operands::Tensor(map, corner.collect::<Decoded<_>>()?));
    }
    Err(format!("it needs a tensor map and {rank} coordinate(s)"))
}
