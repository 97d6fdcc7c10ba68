//! Chooses a kernel, and how to share the work out, by an estimate of each plan's time.

use super::{
    Card, GemmPlan, GemmSharing, estimate,
    kernels::{Kernels, Needs, Units, has_aligned_rows},
    panel::{PANEL_BYTES, Panel},
    work::Work,
};
use algorithms::gemm::{Operand, Problem};

/// Device memory comes in pages of this size.
const PAGE_BYTES: usize = 2 << 20;
/// The least K for which a ping-pong has been faster.
const PING_PONG_DEPTH: usize = 1024;

/// Every plan that is worth an estimate, the fastest first.
pub fn ranked<T: Kernels>(card: &Card, problem: &Problem<T>, batches: usize) -> Vec<GemmPlan> {
    let (allowance, mut timed) = (allowance(problem, batches), Vec::new());
    for (swaps, whole) in [(false, *problem), (true, problem.transposed())] {
        let kernels = card.kernels(&whole);
        // The tensor cores are worth more memory, if they cannot do without it or an operand lies across K.
        let gathers =
            kernels.iter().any(|it| (it.units, it.needs) == (Units::Hopper, Needs::ShortStrides));
        let is_lean = gathers && whole.a.is_k_major() && whole.b.is_k_major();
        let panel_bytes = if is_lean { allowance.min(PANEL_BYTES) } else { PANEL_BYTES };

        for (index, kernel) in kernels.iter().enumerate() {
            let panel = Panel::of(kernel, &whole, batches, panel_bytes);
            let packed = panel.packed_bytes::<T>().iter().sum();
            if packed > panel_bytes {
                continue;
            }
            let room = allowance.saturating_sub(if is_lean { packed } else { 0 });
            let most_splits = 2 * room / panel.partial_bytes::<T>(2);
            let (tiles, resident) = (kernel.tiles(panel.lines), card.resident(kernel));
            // The tall tile is for a C that is no wider. Beside it, a wider tile is as much as half again as fast.
            if kernel.units == Units::TensorCores && kernel.tile.columns <= 32 && tiles[1] > 1 {
                continue;
            }
            let (jobs, workers) =
                (tiles[0] * tiles[1] * panel.batches, card.multiprocessors / kernel.cluster);
            // A ping-pong gains only if it has several tiles, each of which takes as long as the TMA needs to write one.
            let hides_writes =
                jobs > 2 * workers && panel.k >= PING_PONG_DEPTH && has_aligned_rows(&whole);
            if kernel.is_ping_pong && !hides_writes {
                continue;
            }
            // Splits are tried that give each multiprocessor one block, two, and so on.
            let splits =
                (0..=2 * resident).map(|each| (each * workers / jobs).min(most_splits).max(1));
            let sharings = splits
                .map(GemmSharing::Splits)
                .chain(
                    (2..=kernel.most_joined)
                        .filter(|&it| it * jobs <= resident * card.clustered(it))
                        .map(GemmSharing::Joined),
                )
                .chain((1..=resident).map(GemmSharing::Streamed));

            let mut tried = Vec::new();
            for sharing in sharings {
                let work = Work::of(kernel, card, (panel.lines, panel.k, panel.batches), sharing);
                if !tried.contains(&work) {
                    tried.push(work);
                    let plan = GemmPlan { swaps, kernel: index, sharing, panel_bytes };
                    timed.push((
                        estimate::cycles(card, kernel, (&whole, batches), panel, work),
                        plan,
                    ));
                }
            }
        }
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.into_iter().map(|(_, plan)| plan).collect()
}

/// The scratch memory that a GEMM may take: a tenth of its matrices'.
fn allowance<T: Kernels>(&Problem { a, b, k, .. }: &Problem<T>, batches: usize) -> usize {
    let operand = |it: Operand<T>| if it.batch_stride == 0 { it.lines } else { it.lines * batches };
    let inputs = (operand(a) + operand(b)).saturating_mul(k * size_of::<T>());
    let bytes = inputs.saturating_add(batches * a.lines * b.lines * size_of::<T::Sum>());
    // A kilobyte is for the alignment of its parts.
    bytes.max(PAGE_BYTES) / 10 + PAGE_BYTES.saturating_sub(bytes) - 1024
}

#[cfg(test)]
mod tests;
