//! The read-only registers, such as `%tid.x`.

use super::{Lanes, coordinates, per_lane};
use std::{sync::LazyLock, time::Instant};

#[derive(Clone, Copy, Debug)]
pub enum Special {
    Thread(u8),
    BlockSize(u8),
    Block(u8),
    GridSize(u8),
    /// The block's place in its cluster, and the cluster's in the grid, with the sizes of those.
    InCluster(u8),
    ClusterSize(u8),
    Cluster(u8),
    Clusters(u8),
    Rank,
    Ranks,
    /// The address of a shared variable and an offset, in a module for `sm_90a`.
    Shared(u16, i32),
    Lane,
    Warp,
    /// The lanes below, at and above this one that are included, as three bits.
    LaneMask(u8),
    Multiprocessor,
    Multiprocessors,
    /// Nanoseconds, which serve as cycles too.
    Clock,
    DynamicSharedBytes,
    SharedBytes,
}

impl Special {
    pub fn named(name: &str) -> Option<Self> {
        if let Some((vector, axis)) = name.split_once('.') {
            let axis = ["x", "y", "z"].iter().position(|known| *known == axis)? as u8;
            return Some(match vector {
                "%tid" => Self::Thread(axis),
                "%ntid" => Self::BlockSize(axis),
                "%ctaid" => Self::Block(axis),
                "%nctaid" => Self::GridSize(axis),
                "%cluster_ctaid" => Self::InCluster(axis),
                "%cluster_nctaid" => Self::ClusterSize(axis),
                "%clusterid" => Self::Cluster(axis),
                "%nclusterid" => Self::Clusters(axis),
                _ => return None,
            });
        }
        Some(match name {
            "%cluster_ctarank" => Self::Rank,
            "%cluster_nctarank" => Self::Ranks,
            "%laneid" => Self::Lane,
            "%warpid" => Self::Warp,
            "%lanemask_lt" => Self::LaneMask(0b001),
            "%lanemask_le" => Self::LaneMask(0b011),
            "%lanemask_eq" => Self::LaneMask(0b010),
            "%lanemask_ge" => Self::LaneMask(0b110),
            "%lanemask_gt" => Self::LaneMask(0b100),
            "%smid" => Self::Multiprocessor,
            "%nsmid" => Self::Multiprocessors,
            "%clock" | "%clock64" | "%globaltimer" => Self::Clock,
            "%dynamic_smem_size" => Self::DynamicSharedBytes,
            "%total_smem_size" => Self::SharedBytes,
            _ => return None,
        })
    }
}

impl Lanes<'_> {
    pub(super) fn special(&self, special: Special) -> [u64; 32] {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        let (launch, first) = (self.grid.launch, u64::from(self.threads.first));
        let card = &self.grid.kernel.settings().card;
        let side = |axis: u8| self.grid.cluster()[axis as usize];
        let uniform = match special {
            Special::Thread(0) if launch.block[1..] == [1, 1] => {
                return per_lane(|lane| first + lane as u64);
            }
            Special::Thread(axis) => {
                return per_lane(|lane| {
                    coordinates(first + lane as u64, launch.block)[axis as usize].into()
                });
            }
            Special::Lane => return per_lane(|lane| lane as u64),
            Special::LaneMask(parts) => {
                let part =
                    |bit: u8, lanes: u32| if parts & bit != 0 { u64::from(lanes) } else { 0 };
                return per_lane(|lane| {
                    part(1, (1 << lane) - 1) | part(2, 1 << lane) | part(4, !1 << lane)
                });
            }
            Special::Clock => return [EPOCH.elapsed().as_nanos() as u64; 32],
            Special::BlockSize(axis) => launch.block[axis as usize],
            Special::Block(axis) => self.block.index[axis as usize],
            Special::GridSize(axis) => launch.grid[axis as usize],
            Special::InCluster(axis) => self.block.index[axis as usize] % side(axis),
            Special::ClusterSize(axis) => side(axis),
            Special::Cluster(axis) => self.block.index[axis as usize] / side(axis),
            Special::Clusters(axis) => launch.grid[axis as usize] / side(axis),
            Special::Rank => self.block.rank,
            Special::Ranks => self.grid.cluster_blocks(),
            Special::Shared(segment, offset) => self.block.segments[usize::from(segment)]
                .map_or(0, |it| it.address.wrapping_add_signed(offset)),
            Special::Warp => self.threads.first / 32,
            Special::Multiprocessor => {
                (self.block.number % u64::from(card.multiprocessors())) as u32
            }
            Special::Multiprocessors => card.multiprocessors(),
            Special::DynamicSharedBytes => launch.shared_bytes,
            Special::SharedBytes => launch.shared_bytes + self.grid.kernel.shared_bytes(),
        };
        [uniform.into(); 32]
    }
}
