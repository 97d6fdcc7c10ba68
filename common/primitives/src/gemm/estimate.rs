//! A plan's time in clock cycles. It has to rank the plans, and no more.
//!
//! The constants here, and each kernel's `Pace`, have been fitted to what `bench --shapes --every-kernel`
//! measures on an H100 and an H200, so as to lose the least by the choices that follow from them.

use super::{
    Card,
    kernels::{Candidate, Needs, Units, has_aligned_rows},
    maps,
    panel::Panel,
    work::Work,
};
use algorithms::gemm::{Element, Problem};

/// The cycles of the first launch, of each further one, and of the host's call for one.
const START: f64 = 5200.0;
const LAUNCH: f64 = 5000.0;
const HOST_LAUNCH: f64 = 8900.0;
/// The cycles of a turn of stream-K, and of a join.
const TURN: f64 = 3700.0;
const JOIN: f64 = 4200.0;
/// What a join takes more for each block of its cluster, when clusters have to share multiprocessors.
const CROWDED_JOIN: f64 = 300.0;
/// The cycles that a line of the L2 cache takes for each tile that reads it.
const HOT_LINE: f64 = 12.0;

/// The bytes that a multiprocessor loads in a cycle, by itself.
const LOAD_BYTES: f64 = 40.0;
/// The same when all of them move the matrices from device memory, over the card's `bandwidth`. That is
/// reckoned at the top clock, which a busy card does not hold.
const MEMORY_SHARE: f64 = 1.17;
/// The same from the L2 cache.
const CACHED_BYTES: f64 = 50.0;
/// The same for the loads of long splits, whose blocks drift apart, and for a launch that packs or combines.
const DRIFTING_BYTES: f64 = 36.0;
const PASS_BYTES: f64 = 4.9;
/// The bytes of a tile that a block stores in a cycle without the TMA, and that it takes through strips.
const STORE_BYTES: f64 = 30.0;
const STRIP_BYTES: f64 = 29.0;
/// The same in a turn, with and without vector stores, and in a join.
const TURN_BYTES: f64 = 13.0;
const STRIP_TURN_BYTES: f64 = 7.1;
const JOIN_BYTES: f64 = 11.0;
/// What it costs to read an operand again, because streamed tiles come to it at different times.
const REREADS: f64 = 0.95;

/// One panel of a plan.
struct Estimate<'a, T: Element> {
    card: &'a Card,
    kernel: &'a Candidate<T>,
    panel: Panel,
    work: Work,
    has_aligned_output: bool,
    keeps_b: bool,
}

pub fn cycles<T: Element>(
    card: &Card,
    kernel: &Candidate<T>,
    (whole, batches): (&Problem<T>, usize),
    panel: Panel,
    work: Work,
) -> f64 {
    let has_one_b = work.tiles[1] == 1 && whole.b.batch_stride == 0;
    let keeps_b =
        maps::keeps_b(kernel.kept_slabs, has_one_b, [work.splits, work.job_slabs, work.stretch]);
    let has_aligned_output = work.partials() > 1 || has_aligned_rows(whole);
    let it = Estimate { card, kernel, panel, work, has_aligned_output, keeps_b };

    let [a, b] = panel.packed_bytes::<T>();
    let passes = [2 * a, 2 * b, panel.partial_bytes::<T>(work.partials())];
    let more = passes.iter().filter(|&&bytes| bytes > 0).count() as f64;
    let passing = more * LAUNCH + it.shared_out(passes.iter().sum::<usize>() as f64) / PASS_BYTES;
    let multiplying =
        overlapped([it.busiest_multiprocessor(), it.memory(), it.cache()]) + it.tail();
    let of_panel = (START + multiplying + passing).max((1.0 + more) * HOST_LAUNCH);

    // Each panel after the first along K reads C again.
    let (places, depths) = panel.counts(whole, batches);
    let rereading =
        (depths - 1) as f64 * it.shared_out(it.bytes()[2]) / (MEMORY_SHARE * card.bandwidth);
    places as f64 * (depths as f64 * of_panel + rereading)
}

/// The time of things that go on together: the longest, and a little more if another is near it.
fn overlapped<const N: usize>(times: [f64; N]) -> f64 {
    times.iter().map(|time| time.powi(4)).sum::<f64>().sqrt().sqrt()
}

impl<T: Element> Estimate<'_, T> {
    fn shared_out(&self, bytes: f64) -> f64 {
        bytes / self.card.multiprocessors as f64
    }

    /// Of A, B and C.
    fn bytes(&self) -> [f64; 3] {
        let Panel { batches, lines: [m, n], k, .. } = self.panel;
        [(m, k * size_of::<T>()), (n, k * size_of::<T>()), (m, n * size_of::<T::Sum>())]
            .map(|(lines, line_bytes)| (batches * lines) as f64 * line_bytes as f64)
    }

    /// How many rows and columns of a block's tile are inside C.
    fn tile(&self) -> (f64, f64) {
        let (tile, [m, n]) = (self.kernel.tile, self.panel.lines);
        ((tile.rows / self.kernel.cluster).min(m) as f64, tile.columns.min(n) as f64)
    }

    fn tile_bytes(&self) -> f64 {
        self.tile().0 * self.tile().1 * size_of::<T::Sum>() as f64
    }

    fn busiest_multiprocessor(&self) -> f64 {
        let Self { card, kernel, work, .. } = *self;
        let (tile, pace, resident) = (kernel.tile, kernel.pace, card.resident(kernel));
        let seats = if work.is_joined {
            card.clustered(work.splits)
        } else {
            card.multiprocessors / kernel.cluster
        };
        let together = if work.stretch > 0 { work.workers.div_ceil(seats) } else { resident };
        let jobs = work.whole_jobs.div_ceil(seats);
        let streamed =
            if work.stretch > 0 { 1.0 + work.stretch as f64 / work.job_slabs as f64 } else { 0.0 };
        // For that many whole jobs and that many stretches: their slabs, and their pieces.
        let amounts = |jobs: usize, stretches: usize| {
            (
                (jobs * work.job_slabs + stretches * work.stretch) as f64,
                jobs as f64 + stretches as f64 * streamed,
            )
        };
        let ((slabs, pieces), (slabs_of_block, pieces_of_block)) =
            (amounts(jobs, together), amounts(jobs.div_ceil(together), 1));

        let products = (tile.rows / kernel.cluster * tile.columns * tile.depth) as f64;
        let lines =
            self.tile().0 + if self.keeps_b { 0.0 } else { self.tile().1 / kernel.cluster as f64 };
        // A ping-pong loads faster than `LOAD_BYTES`. Its efficiency allows for the loads.
        let loaded = if kernel.is_ping_pong { 0 } else { tile.depth * size_of::<T>() };
        let slab = overlapped([
            products / card.rate::<T>(kernel.units) / pace.efficiency,
            lines * loaded as f64 / LOAD_BYTES,
        ]);
        let staging = if self.has_aligned_output { 0.0 } else { 1.0 / STRIP_BYTES };
        let storing =
            if kernel.units == Units::Hopper { 0.0 } else { 1.0 / STORE_BYTES / resident as f64 };
        slabs * slab
            + pieces * self.tile_bytes() * (staging + storing)
            + slabs_of_block * pace.stall
            + pieces_of_block * pace.piece
    }

    fn memory(&self) -> f64 {
        let (bytes @ [a, b, _], [down, across]) = (self.bytes(), self.work.tiles);
        let (cache, streamed) = (self.card.cache_bytes as f64, self.work.streamed_slabs as f64);
        let share = streamed / (streamed + (self.work.whole_jobs * self.work.job_slabs) as f64);
        let again = |bytes: f64, readers: usize| {
            if bytes * share > cache / 2.0 { bytes * share * (readers - 1) as f64 } else { 0.0 }
        };
        let total: f64 = bytes.iter().sum();
        let rate =
            if total <= 0.7 * cache { CACHED_BYTES } else { MEMORY_SHARE * self.card.bandwidth };
        self.shared_out(total + REREADS * (again(a, across) + again(b, down))) / rate
    }

    fn cache(&self) -> f64 {
        let ([a, b, _], [down, across]) = (self.bytes(), self.work.tiles);
        let drifts = self.work.splits > 1 && a + b > self.card.cache_bytes as f64 / 2.0;
        let loading = if drifts {
            self.shared_out(a * across as f64 + b * down as f64) / DRIFTING_BYTES
        } else {
            0.0
        };
        // Only the asynchronous copies of 16 bytes and more pass the L1 cache by.
        let is_hot = matches!(self.kernel.needs, Needs::KMajor | Needs::RowMajorB) && !self.keeps_b;
        overlapped([loading, if is_hot { down.max(across) as f64 * HOT_LINE } else { 0.0 }])
    }

    /// What it takes to add up a tile that blocks share.
    fn tail(&self) -> f64 {
        let Work { job_slabs, stretch, is_joined, splits, whole_jobs, .. } = self.work;
        let turn = TURN
            + self.tile_bytes()
                / if self.has_aligned_output { TURN_BYTES } else { STRIP_TURN_BYTES };
        match stretch {
            0 if is_joined => {
                let is_crowded = whole_jobs > self.card.clustered(splits);
                let crowding = if is_crowded { splits as f64 * CROWDED_JOIN } else { 0.0 };
                JOIN + crowding + self.tile_bytes() / JOIN_BYTES
            }
            0 => 0.0,
            _ => (job_slabs as f64 / stretch as f64).max(1.0) * turn,
        }
    }
}
