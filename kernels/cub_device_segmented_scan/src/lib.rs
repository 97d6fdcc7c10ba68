//! The operator of `cubDeviceSegmentedScan`. The library supplies the kernel around it.
//!
//! A product's stock follows `level = max(level + change, 0)`: what is not there cannot be sold. That
//! looks sequential, but any run of changes acts on the level as `x -> max(x + net, c)`, and two
//! such functions compose into a third. Composition is associative, which is all that a scan needs.
#![no_std]
#![forbid(unsafe_code)]

use algorithms::op::Operator;
use bytemuck::{Pod, Zeroable};

/// What a run of changes does to a stock of `x`: it leaves `max(x + net, level)`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Stock {
    /// The sum of the changes.
    pub net: i32,
    /// What they leave of a stock that starts empty.
    pub level: i32,
}

/// Applies one run of changes after another.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Compose;

impl Operator<i32> for Compose {
    type Output = Stock;
    // From empty, +5 and then -3 leave 2, but -3 and then +5 leave 5.
    const IS_COMMUTATIVE: bool = false;

    fn identity(self) -> Stock {
        Stock { net: 0, level: 0 }
    }

    fn lift(self, change: i32, _index: usize) -> Stock {
        Stock { net: change, level: change.max(0) }
    }

    fn combine(self, earlier: Stock, later: Stock) -> Stock {
        Stock { net: earlier.net + later.net, level: (earlier.level + later.net).max(later.level) }
    }
}

// Kernels are compiled ahead of time, so this names each instantiation that the host will call.
algorithms::instances!(SegmentedScan<i32, Compose>);
