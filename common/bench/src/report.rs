//! The results of a run, as they stand in its JSON file.

use crate::shapes::spread::Spread;
use serde::{Deserialize, Serialize};

/// The version of the file's layout.
pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub device: String,
    pub driver: Option<String>,
    /// The CUDA toolkit that built the peers.
    pub toolkit: Option<String>,
    pub rows: Vec<Measured>,
    /// The results of `--shapes`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spreads: Vec<Spread>,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub name: String,
    pub command: String,
    pub unit: String,
    #[serde(flatten)]
    pub figure: Figure,
    pub peer: Option<Peer>,
    pub target: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Peer {
    pub name: String,
    pub command: String,
    #[serde(flatten)]
    pub figure: Figure,
    /// Our rate over the peer's.
    pub ratio: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Figure {
    /// The median, in the row's unit.
    pub rate: f64,
    pub memory_bytes: u64,
}

impl Measured {
    pub fn misses_target(&self) -> bool {
        self.peer.as_ref().zip(self.target).is_some_and(|(peer, target)| peer.ratio < target)
    }
}

impl Report {
    /// What it ran on, in words.
    pub fn machine(&self) -> String {
        let known = |version: &Option<String>| version.clone().unwrap_or("unknown".into());
        format!("{}, driver {}, CUDA {}", self.device, known(&self.driver), known(&self.toolkit))
    }
}
