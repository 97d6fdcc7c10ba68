//! What the TMA does. A load lands as late as it may: when a thread waits for its `mbarrier`. Until then its
//! place holds NaNs. A store is made at once, and only the sanitizer treats it as unfinished until a wait.

use super::{Access, Lanes, each_lane, mbarriers::Landing};
use crate::{
    FaultKind, TensorMap,
    code::window,
    fault::{Step, Trouble},
    lower::{combine, update},
    ptx::Space,
    racy::Racy,
    sanitizer::Agent,
    tensor_map::swizzle,
};

/// The side of a copy that is in global memory, as the instruction gives it.
pub enum Far {
    /// An address and a size.
    Run(u64, u32),
    /// A map's address, and the corner of a box.
    Tensor(u64, Vec<i32>),
}

/// The same, once it has been checked.
pub enum Extent {
    Run(u64, usize),
    Box(TensorMap, [i64; 5]),
}

impl Extent {
    pub fn new(lanes: &mut Lanes, lane: usize, far: Far) -> Step<Self> {
        let refuse = |kind, what: String| Err(Trouble::new(kind, lane, what));
        let (address, coordinates) = match far {
            Far::Run(address, bytes)
                if (address | u64::from(bytes)).is_multiple_of(16) && bytes > 0 =>
            {
                return Ok(Self::Run(address, bytes as usize));
            }
            Far::Run(address, bytes) => {
                let what = format!(
                    "a bulk copy of {bytes} bytes at {address:#x}: both must be multiples of 16"
                );
                return refuse(FaultKind::Misaligned, what);
            }
            Far::Tensor(address, coordinates) => (address, coordinates),
        };
        let (mut bytes, access) = ([0; 128], Access::read(128));
        let place = lanes.locate_span(address, lane, Space::Generic, access, 64)?;
        lanes.observe_spans([address].into_iter(), lane, access, None, true)?;
        // SAFETY: the place has been checked.
        unsafe { Racy::new(place, bytes.len()) }.read(&mut bytes);
        let words = std::array::from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i]));
        let Some(map) = TensorMap::decode(words) else {
            return refuse(
                FaultKind::IllegalAddress,
                "a tensor map that the driver has not filled in".into(),
            );
        };
        let corner = std::array::from_fn(|axis| coordinates.get(axis).map_or(0, |&it| it.into()));
        if coordinates.len() != map.rank as usize {
            let what =
                format!("a copy in {} dimensions with a map of {}", coordinates.len(), map.rank);
            refuse(FaultKind::IllegalAddress, what)
        } else if corner[0] * i64::from(map.element().bytes()) % 16 != 0 {
            let what = format!(
                "a box that starts at column {}, which is no multiple of 16 bytes",
                corner[0]
            );
            refuse(FaultKind::Misaligned, what)
        } else {
            Ok(Self::Box(map, corner))
        }
    }

    /// Its size in shared memory, the alignment that it needs there, and the width of its swizzle.
    fn near(&self) -> (usize, u64, usize) {
        match self {
            &Self::Run(_, bytes) => (bytes, 16, 16),
            Self::Box(map, _) => (map.box_bytes(), 128, map.swizzle_width()),
        }
    }

    /// As [`TensorMap::rows`].
    fn rows(&self, grain: u64) -> Vec<(u64, usize, usize)> {
        match self {
            &Self::Run(address, bytes) => vec![(address, 0, bytes)],
            Self::Box(map, corner) => map.rows(*corner, grain).collect(),
        }
    }
}

/// The bytes for the shared memory at `address`, or the other way round: a swizzle undoes itself.
fn swizzled(bytes: &[u8], address: u64, width: usize) -> Vec<u8> {
    let (chunks, start) = (bytes.as_chunks::<16>().0, address as usize % 1024);
    let chunk = |number: usize| chunks[(swizzle(start + 16 * number, width) - start) / 16];
    (0..chunks.len()).flat_map(chunk).collect()
}

impl Lanes<'_> {
    /// One lane starts a copy to shared memory: its own block's, or at that place in each of some `blocks`.
    pub fn start_load(
        &mut self,
        lane: usize,
        from: &Extent,
        to: u64,
        barrier: u64,
        blocks: Option<u32>,
    ) -> Step {
        let (bytes, alignment, width) = from.near();
        let access = Access::write(bytes as u32);
        self.locate_span(to, lane, Space::Shared, access, alignment)?;
        self.find_mbarrier(barrier, lane)?;
        let mut data = vec![0; bytes];
        for (address, offset, bytes) in from.rows(1) {
            let access = Access::read(bytes as u32);
            let place = self.locate_span(address, lane, Space::Global, access, 1)?;
            self.observe_spans([address].into_iter(), lane, access, None, true)?;
            // SAFETY: the place has been checked.
            unsafe { Racy::new(place, bytes) }.read(&mut data[offset..][..bytes]);
        }
        let data = swizzled(&data, to, width);

        let ranks = blocks.map_or(vec![None], |mask| each_lane(mask).map(Some).collect());
        for rank in ranks {
            let there = |address: u64| match rank {
                Some(rank) => Step::Ok(
                    window::SHARED + self.in_block(address - window::SHARED, rank as u32, lane)?,
                ),
                None => Ok(address),
            };
            let (to, barrier) = (there(to)?, there(barrier)?);
            let place = self.locate_span(to, lane, Space::Shared, access, alignment)?;
            let barrier = self.find_mbarrier(barrier, lane)?;
            let agent = Agent::Load(barrier as u32);
            let time = self.block.sanitizer.as_mut().map_or(0, |it| it.order.tick());
            self.observe_spans([to].into_iter(), lane, access, Some((agent, time)), false)?;
            let done = self.block.sanitizer.as_mut().map(|it| it.order.completion(agent, time + 1));
            let start = self.block.offset_of(place);
            self.block.bytes()[start..][..bytes].fill(0xff);
            let landing = Landing { start, data: data.clone(), done: done.unwrap_or_default() };
            self.block.meetings.mbarrier(barrier).expect(landing, lane)?;
        }
        Ok(())
    }

    /// One lane starts a copy from shared memory, or a reduction with what is there.
    pub fn start_store(
        &mut self,
        lane: usize,
        to: &Extent,
        from: u64,
        reduction: Option<&str>,
    ) -> Step {
        if matches!(to, Extent::Box(_, corner) if corner.iter().any(|&it| it < 0)) {
            return Err(Trouble::new(
                FaultKind::IllegalAddress,
                lane,
                "a store of a box with a negative coordinate",
            ));
        }
        let ((bytes, alignment, width), thread) = (to.near(), self.threads.first + lane as u32);
        let (access, group) = (Access::read(bytes as u32), self.threads.store_groups[lane]);
        let place = self.locate_span(from, lane, Space::Shared, access, alignment)?;
        self.observe_spans(
            [from].into_iter(),
            lane,
            access,
            Some((Agent::StoreReads(thread), group)),
            true,
        )?;
        let start = self.block.offset_of(place);
        let data = swizzled(&self.block.bytes()[start..][..bytes], from, width);

        // The TMA writes whole chunks of 16 bytes, even past the end of a row.
        for (address, offset, bytes) in to.rows(16) {
            let (data, is_atomic) = (&data[offset..][..bytes], reduction.is_some());
            let access = Access { is_atomic, reads: is_atomic, ..Access::write(bytes as u32) };
            let place = self.locate_span(address, lane, Space::Global, access, 16)?;
            self.observe_spans(
                [address].into_iter(),
                lane,
                access,
                Some((Agent::StoreWrites(thread), group)),
                is_atomic,
            )?;
            let (Some(operation), Extent::Box(map, _)) = (reduction, to) else {
                // SAFETY: the place has been checked.
                unsafe { Racy::new(place, bytes) }.write(data);
                continue;
            };
            let (ty, size) = (map.element(), map.element().bytes() as usize);
            if size == 1 || ty.format().is_some() && operation != "add" {
                let what = format!(
                    "a `.{operation}` of a tensor of this type, which it does not implement"
                );
                return Err(Trouble::new(FaultKind::IllegalAddress, lane, what));
            }
            for (number, element) in data.chunks(size).enumerate() {
                let operand = ty
                    .extend(element.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte)));
                let new = |old| combine(operation, ty, true, ty.extend(old), operand, 0);
                // SAFETY: the row has been checked, and is aligned.
                unsafe { update(place.add(number * size), ty.bytes(), new) };
            }
        }
        Ok(())
    }

    pub fn end_store_group(&mut self) {
        each_lane(self.mask).for_each(|lane| self.threads.store_groups[lane] += 1);
    }

    /// For all groups but the `latest`.
    pub fn wait_for_stores(&mut self, latest: u32, only_reads: bool) {
        for lane in each_lane(self.mask) {
            let (thread, groups) =
                (self.threads.first + lane as u32, self.threads.store_groups[lane]);
            let agents = [Agent::StoreReads(thread), Agent::StoreWrites(thread)];
            for agent in agents.into_iter().take(if only_reads { 1 } else { 2 }) {
                self.observe_completion(1 << lane, agent, groups.saturating_sub(latest));
            }
        }
    }
}
