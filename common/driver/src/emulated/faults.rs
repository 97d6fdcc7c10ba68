//! Sticky errors, which arrive with a later call than the one that queued the faulty work.

use super::{Answer, Refusal, route, state::Machine};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CLAIMED: AtomicBool = AtomicBool::new(false);

/// Says that the program will call [`take_profiles`](super::take_profiles) and
/// [`take_unreported_fault`]. Otherwise what they would give goes to stderr as a context ends.
pub fn claim_reports() {
    IS_CLAIMED.store(true, Relaxed);
}

/// A fault on this thread's emulator that no call has returned, because the program never waited for it.
pub fn take_unreported_fault() -> Option<String> {
    let machine = route::machine()?;
    (0..machine.devices.len() as u32).find_map(|device| machine.take_unreported_fault(device))
}

impl Machine {
    /// The first fault stays.
    pub(super) fn fail(&self, device: u32, refusal: Refusal) {
        self.devices[device as usize].fault.get_or_init(|| refusal);
    }

    pub(super) fn health(&self, device: u32) -> Answer {
        self.devices[device as usize].fault.get().map_or(Ok(()), |fault| Err(fault.clone()))
    }

    /// The program has been given this error.
    pub(super) fn note_reported(&self, refusal: &Refusal) {
        let faulted = self.devices.iter().filter(|device| device.fault.get() == Some(refusal));
        faulted.for_each(|device| device.is_fault_reported.store(true, Relaxed));
    }

    fn take_unreported_fault(&self, device: u32) -> Option<String> {
        let device = &self.devices[device as usize];
        let Refusal(_, report) = device.fault.get()?;
        (!device.is_fault_reported.swap(true, Relaxed)).then(|| report.clone())
    }

    /// The program is through with a device.
    pub(super) fn close(&self, device: u32) {
        self.drain(Some(device));
        self.memory.end_peer_access(device);
        if !IS_CLAIMED.load(Relaxed) {
            self.print_profiles();
            // A private emulator's owner asks for it.
            if route::routed().is_none() {
                self.take_unreported_fault(device).iter().for_each(|it| eprintln!("error: {it}"));
            }
        }
    }
}
