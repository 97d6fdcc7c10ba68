//! Chooses the fastest of several candidates from short timings.

use crate::{Error, Result};
use std::time::Duration;

/// How long a candidate is timed at once.
pub const TURN: Duration = Duration::from_millis(10);

/// The order of the best two's turns. Neither is the earlier on average.
const FINAL: [usize; 8] = [0, 1, 1, 0, 0, 1, 1, 0];

/// The candidate of the least `time`. A single one is not timed.
pub fn winner<C>(
    candidates: Vec<C>,
    has_final: bool,
    mut time: impl FnMut(&C) -> Result<Duration>,
) -> Result<C> {
    let (is_race, mut timed) = (candidates.len() > 1, Vec::new());
    for candidate in candidates {
        timed.push((is_race.then(|| time(&candidate)).transpose()?, candidate));
    }
    timed.sort_by_key(|(time, _)| *time);
    // A card's clock falls as it starts to draw power, which flatters short work that is timed early.
    if has_final && matches!(timed[..], [_, (Some(second), _), ..] if second < TURN) {
        let mut totals = [Duration::ZERO; 2];
        for place in FINAL {
            totals[place] += time(&timed[place].1)?;
        }
        if totals[1] < totals[0] {
            timed.swap(0, 1);
        }
    }
    let fastest = timed.into_iter().next().map(|(_, winner)| winner);
    fastest.ok_or_else(|| Error::new("there is no kernel to choose from"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner and the number of turns, on a card that slows by 3% in each. A candidate is its microseconds.
    fn on_a_slowing_card(candidates: &[u64], has_final: bool) -> (u64, u64) {
        let mut turns = 0;
        let time = |&micros: &u64| {
            turns += 1;
            Ok(Duration::from_nanos(micros * (1000 + 30 * turns)))
        };
        (winner(candidates.to_vec(), has_final, time).unwrap(), turns)
    }

    #[test]
    fn the_final_undoes_an_early_start() {
        assert_eq!(on_a_slowing_card(&[150, 100, 99], false), (100, 3));
        assert_eq!(on_a_slowing_card(&[150, 100, 99], true).0, 99);
        assert_eq!(on_a_slowing_card(&[150, 99, 100], true).0, 99);
    }

    #[test]
    fn long_work_runs_once_and_a_single_candidate_never() {
        assert_eq!(on_a_slowing_card(&[30_000, 20_000], true), (20_000, 2));
        assert_eq!(on_a_slowing_card(&[100], true), (100, 0));
    }
}
