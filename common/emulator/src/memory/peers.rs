//! Which other devices' kernels may use an allocation.

use super::Memory;
use crate::allocation::Allocation;

/// Allocations to which access is given together. One that is in no domain is its own device's alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// The ordinary allocations of a device's context.
    Context(u32),
    /// Those of the pool with this handle, which peer access between contexts does not cover.
    Pool(usize),
}

#[doc(hidden)]
impl Memory {
    /// Puts the new allocation at `address` in a domain.
    pub fn assign(&self, address: u64, domain: Domain) {
        self.table().domains.insert(address, domain);
    }

    /// Gives a device access or takes it away, and says whether that is a change.
    pub fn set_access(&self, device: u32, domain: Domain, has_access: bool) -> bool {
        let grants = &mut self.table().grants;
        if has_access { grants.insert((device, domain)) } else { grants.remove(&(device, domain)) }
    }

    /// Ends all peer access to and from a context.
    pub fn end_peer_access(&self, device: u32) {
        self.table().grants.retain(|&(user, domain)| match domain {
            Domain::Context(owner) => user != device && owner != device,
            Domain::Pool(_) => true,
        });
    }
}

impl Memory {
    pub(crate) fn is_accessible(&self, device: u32, allocation: &Allocation) -> bool {
        let label = &allocation.label;
        label.device == device || label.kind.has_host_address() || {
            let table = self.table();
            table.domains.get(&label.start).is_some_and(|&it| table.grants.contains(&(device, it)))
        }
    }

    /// What a device that cannot access an allocation lacks.
    pub(crate) fn missing_access(&self, device: u32, allocation: &Allocation) -> String {
        let owner = allocation.label.device;
        match self.table().domains.get(&allocation.label.start) {
            _ if !self.settings.are_peers(device, owner) => {
                format!("device {device} cannot reach device {owner}: copy the data")
            }
            Some(Domain::Context(_)) => {
                format!("device {device} has not enabled peer access to device {owner}")
            }
            Some(Domain::Pool(_)) => format!("its pool has not granted device {device} access"),
            None => "peer access does not cover this kind of memory".into(),
        }
    }
}
