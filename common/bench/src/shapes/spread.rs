//! One work's results over its shapes: as they stand in the JSON file, and summed up.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The most device memory that the project aims for, over the peer's.
const MEMORY_TARGET: f64 = 1.1;
/// The driver takes memory in pages of this size, so less than one saves nothing.
const PAGE_BYTES: u64 = 2 << 20;
const WORST_SHOWN: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Spread {
    pub work: String,
    pub peer: String,
    pub seed: u64,
    pub mean_target: f64,
    pub worst_target: f64,
    pub shapes: Vec<Shape>,
}

#[derive(Serialize, Deserialize)]
pub struct Shape {
    pub class: String,
    pub case: String,
    pub ours: Side,
    pub peer: Option<Side>,
    /// With `--every-kernel`: the rule's choice, and then the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Timing>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Side {
    /// The median of one run.
    pub seconds: f64,
    pub memory_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub kernel: String,
    /// Whether it computes C's transpose.
    pub swaps: bool,
    /// How its blocks share a tile.
    pub sharing: String,
    pub seconds: f64,
}

/// A work against its peer.
pub struct Summary<'a> {
    pub spread: &'a Spread,
    /// Our rate over the peer's for each shape, from the worst to the best. There is at least one.
    pub ratios: Vec<(f64, &'a Shape)>,
    pub mean: f64,
    /// The highest ratio of device memory.
    pub memory: (f64, &'a Shape),
}

impl Spread {
    /// There is none without the peer.
    pub fn summary(&self) -> Option<Summary<'_>> {
        let sorted = |ratio: fn(Side, Side) -> f64| {
            let ratios = self.shapes.iter().map(|it| Some((ratio(it.ours, it.peer?), it)));
            let mut ratios: Vec<_> = ratios.collect::<Option<_>>()?;
            ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
            Some(ratios)
        };
        let ratios = sorted(|ours, peer| peer.seconds / ours.seconds)?;
        let memory = sorted(|ours, peer| ours.paged_bytes() / peer.paged_bytes())?.pop()?;
        let mean = geometric_mean(ratios.iter().map(|(ratio, _)| *ratio));
        Some(Summary { spread: self, ratios, mean, memory })
    }
}

impl Side {
    fn paged_bytes(self) -> f64 {
        self.memory_bytes.max(PAGE_BYTES) as f64
    }
}

impl Shape {
    /// The rule's choice, and the fastest.
    fn choices(&self) -> Option<(&Timing, &Timing)> {
        self.kernels.first().zip(self.kernels.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)))
    }
}

impl Summary<'_> {
    /// The geometric mean, the worst ratio and the memory, each with its target and maybe the `mark` of a miss.
    pub fn against_targets(&self, mark: &str) -> [String; 3] {
        let Spread { mean_target, worst_target, .. } = *self.spread;
        let (worst, memory) = (self.ratios[0].0, self.memory.0);
        [
            (self.mean, mean_target, self.mean < mean_target),
            (worst, worst_target, worst < worst_target),
            (memory, MEMORY_TARGET, memory > MEMORY_TARGET),
        ]
        .map(|(ratio, target, misses)| {
            format!("{ratio:.3} ({target:.2}{})", if misses { mark } else { "" })
        })
    }
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    let logarithms = Vec::from_iter(ratios.map(f64::ln));
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, swaps, sharing, seconds } = self;
        let transposed = if *swaps { ", transposed" } else { "" };
        write!(f, "{kernel}, {sharing}{transposed}, {:.1} us", seconds * 1e6)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<34}{:<18}{:>10.1} us", self.case, self.class, self.ours.seconds * 1e6)?;
        if let Some(Side { seconds, .. }) = self.peer {
            write!(
                f,
                ", peer{:>10.1} us, ratio {:.3}",
                seconds * 1e6,
                seconds / self.ours.seconds
            )?;
        }
        if let Some((chosen, fastest)) = self.choices() {
            write!(f, "\n    the rule: {chosen}; the fastest: {fastest}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} shapes of seed {}", self.work, self.shapes.len(), self.seed)?;
        if let Some(summary) = self.summary() {
            let [mean, worst, memory] = summary.against_targets(", missed");
            writeln!(f, ", over {} (and the target)", self.peer)?;
            write!(f, "  geometric mean {mean}\n  worst          {worst}")?;
            for (ratio, shape) in summary.ratios.iter().take(WORST_SHOWN) {
                write!(f, "\n                 {ratio:.3} at {}", shape.case)?;
            }
            write!(f, "\n  most memory    {memory} at {}", summary.memory.1.case)?;
        } else {
            write!(f, ": checked, with no peer")?;
        }
        let choices = Vec::from_iter(self.shapes.iter().filter_map(Shape::choices));
        if !choices.is_empty() {
            let ratios = choices.iter().map(|(chosen, fastest)| fastest.seconds / chosen.seconds);
            write!(
                f,
                "\n  the rule's choice over the fastest kernel: {:.3}",
                geometric_mean(ratios)
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_names_the_worst_shapes_and_marks_each_miss() {
        let shape = |case: &str, seconds, memory_bytes, peer_bytes| Shape {
            class: String::new(),
            case: case.into(),
            ours: Side { seconds, memory_bytes },
            peer: Some(Side { seconds: 1.0, memory_bytes: peer_bytes }),
            kernels: Vec::new(),
        };
        let shapes = vec![shape("fast", 0.125, 6 << 20, 4 << 20), shape("slow", 2.0, 9000, 1000)];
        let (work, peer) = ("sort".into(), "CUB".into());
        let spread = Spread { work, peer, seed: 7, mean_target: 1.15, worst_target: 0.9, shapes };
        assert_eq!(
            spread.to_string(),
            "sort, 2 shapes of seed 7, over CUB (and the target)
  geometric mean 2.000 (1.15)
  worst          0.500 (0.90, missed)
                 0.500 at slow
                 8.000 at fast
  most memory    1.500 (1.10, missed) at fast"
        );
    }
}
