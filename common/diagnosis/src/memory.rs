//! How much more host memory this process may take, under each limit that Linux can set.

use crate::Machine;
use std::{
    fs,
    path::{Path, PathBuf},
};

/// What bounds a process's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// `MemAvailable`: what the machine can give without swapping.
    Machine,
    /// The process's cgroup or an ancestor of it, as Slurm, systemd and containers set them.
    Cgroup,
    /// `RLIMIT_DATA`.
    Data,
    /// `RLIMIT_AS`. With unified addressing, device allocations count against it too.
    AddressSpace,
}

/// The files of one version of the cgroup memory controller.
struct Controller {
    /// Its name in `/proc/self/cgroup`.
    name: &'static str,
    mount: &'static str,
    limits: &'static [&'static str],
    /// The line of `memory.stat` that counts as used. The page cache gives way to new allocations.
    anonymous: &'static str,
}

const CONTROLLERS: [Controller; 2] = [
    Controller {
        name: "",
        mount: "sys/fs/cgroup",
        limits: &["memory.max", "memory.high"],
        anonymous: "anon ",
    },
    Controller {
        name: "memory",
        mount: "sys/fs/cgroup/memory",
        limits: &["memory.limit_in_bytes"],
        anonymous: "total_rss ",
    },
];

/// The bytes left under each limit that is set.
pub fn free() -> Vec<(Limit, u64)> {
    // A test's machine has this one's memory, unless it describes its own.
    let described = Some(Machine::this().root).filter(|root| root.join("proc/meminfo").exists());
    let root = described.unwrap_or_else(|| PathBuf::from("/"));
    let limits = [
        (Limit::Machine, field(root.join("proc/meminfo"), "MemAvailable:").map(|kib| kib * 1024)),
        (Limit::Cgroup, CONTROLLERS.iter().filter_map(|it| it.free(&root)).min()),
        (Limit::Data, under_rlimit("Max data size", "VmData:")),
        (Limit::AddressSpace, under_rlimit("Max address space", "VmSize:")),
    ];
    limits.into_iter().filter_map(|(limit, bytes)| Some((limit, bytes?))).collect()
}

impl Controller {
    fn free(&self, root: &Path) -> Option<u64> {
        let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
        let own = groups.lines().find_map(|line| {
            let (names, path) = line.split_once(':')?.1.split_once(":/")?;
            names.split(',').any(|name| name == self.name).then_some(Path::new(path))
        })?;
        // A container may see its own group at the mount, and not at its path: the last ancestor.
        let free_in = |group: &Path| {
            let folder = root.join(self.mount).join(group);
            let limit = self.limits.iter().filter_map(|file| field(folder.join(file), "")).min()?;
            let used = field(folder.join("memory.stat"), self.anonymous).unwrap_or(0);
            Some(limit.saturating_sub(used))
        };
        own.ancestors().filter_map(free_in).min()
    }
}

fn under_rlimit(limit: &str, used: &str) -> Option<u64> {
    Some(
        field("/proc/self/limits", limit)?.saturating_sub(field("/proc/self/status", used)? * 1024),
    )
}

/// The number after `label`, on the first line of a file that starts with it. "max" and
/// "unlimited" give `None`.
fn field(file: impl AsRef<Path>, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
