//! Keeps the counts of the launches that are profiled.

use super::{
    route,
    state::{Machine, lock},
};
use emulator::{Counts, Profile};
use std::{
    cell::RefCell,
    mem,
    sync::{Arc, Mutex},
};

/// The sum over some launches.
pub type Tally = Arc<Mutex<Counts>>;

thread_local!(static TALLY: RefCell<Option<Tally>> = const { RefCell::new(None) });

/// Each kernel's profile, in the order of their first launches, if the emulator keeps them.
pub fn take_profiles() -> Option<Vec<Profile>> {
    let machine = route::machine().filter(|machine| machine.memory.settings().profile)?;
    Some(mem::take(&mut lock(&machine.profiles)))
}

/// Calls `work`, and adds up the launches that it makes on the emulator and waits for.
pub fn counted<T>(work: impl FnOnce() -> T) -> (T, Counts) {
    let tally = Tally::default();
    let outer = TALLY.replace(Some(tally.clone()));
    let outcome = work();
    TALLY.set(outer);
    (outcome, *lock(&tally))
}

/// What a launch that this thread makes now is to be added to.
pub(super) fn tally() -> Option<Tally> {
    TALLY.try_with(|tally| tally.borrow().clone()).ok().flatten()
}

impl Machine {
    pub(super) fn keep_profile(&self, profile: Profile, tally: Option<&Tally>) {
        tally.into_iter().for_each(|tally| *lock(tally) += profile.total);
        if self.memory.settings().profile {
            let mut profiles = lock(&self.profiles);
            match profiles.iter_mut().find(|kept| kept.kernel == profile.kernel) {
                Some(kept) => kept.merge(profile),
                None => profiles.push(profile),
            }
        }
    }

    pub(super) fn print_profiles(&self) {
        lock(&self.profiles).drain(..).for_each(|profile| eprint!("\n{profile}"));
    }
}
