//! Lets the host's threads start under a limit on the address space.

use diagnosis::memory::Limit;

/// glibc reserves 64 MiB of addresses for each thread's heap, so the threads of a large machine would
/// use up an address-space limit. Under one, this has them share a heap.
pub fn save_addresses() {
    #[cfg(target_env = "gnu")]
    if diagnosis::memory::free().iter().any(|&(limit, _)| limit == Limit::AddressSpace) {
        // SAFETY: it only changes a setting.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
