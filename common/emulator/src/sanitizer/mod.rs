//! Finds races: two accesses to one byte, one of them a write, that nothing puts in order.
//!
//! Each access leaves a [`Stamp`] in the shadow of the memory that it touches (`shadow`). The next
//! access there asks whether that one happens before it. Within a launch, barriers, fences and atomics
//! decide (`order`, with `clock`). Between launches, copies and the host, the streams do (`history`, with `turn`).
//! So a race is found whichever of its accesses runs first.

mod clock;
mod history;
mod order;
mod ranges;
mod report;
mod shadow;
mod stamp;
mod turn;

pub use clock::Clock;
pub use history::{Actor, Command, History};
pub use order::{Agent, Order};
pub use ranges::Accessor;
pub use report::explain;
pub use shadow::{Cell, GlobalShadow, PAGE_BYTES, Page};
pub use stamp::Stamp;
pub use turn::{Horizon, PARENT, Turn};
