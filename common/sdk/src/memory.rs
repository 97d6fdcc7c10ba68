//! Refuses a problem that is too large before anything is allocated for it.

use crate::{Error, Gpu, Result, blame};
use diagnosis::memory::Limit;
use std::fmt;

/// One bound on a problem's device bytes, its host bytes, or their sum.
#[derive(Clone, Copy)]
struct Bound {
    free: u128,
    counts_device: bool,
    counts_host: bool,
    /// Ends the sentence "... are free".
    cause: &'static str,
}

/// All the memory that is free at one moment.
pub struct Budget(Vec<Bound>);

/// A bound that a problem breaks.
pub struct Shortfall {
    needed: u128,
    bound: Bound,
}

impl Budget {
    pub fn of(gpu: &Gpu) -> Result<Self> {
        let (_entered, device) = (gpu.enter()?, gpu.info());
        let (free, total) = cust::memory::mem_get_info()?;
        // An integrated GPU's driver counts the page cache as used, though it gives way.
        let free = if device.is_integrated { total } else { free } as u128;
        let on_device = Bound { free, counts_device: true, counts_host: false, cause: "" };
        let on_host = diagnosis::memory::free().into_iter().map(|(limit, free)| Bound {
            free: free.into(),
            counts_device: device.is_integrated
                || device.is_emulator
                || limit == Limit::AddressSpace,
            counts_host: true,
            cause: match limit {
                Limit::Cgroup => " under the limit of this job's or container's cgroup",
                Limit::Data => " under the data limit (`ulimit -d`)",
                Limit::AddressSpace => " under the address-space limit (`ulimit -v`)",
                _ => "",
            },
        });
        Ok(Self([on_device].into_iter().chain(on_host).collect()))
    }

    /// Leaves a quarter for the driver, the program and other processes.
    pub fn with_headroom(&self) -> Self {
        Self(self.0.iter().map(|&bound| Bound { free: bound.free / 4 * 3, ..bound }).collect())
    }

    /// The first bound that these `(device, host)` bytes break.
    pub fn shortfall(&self, (device, host): (u128, u128)) -> Option<Shortfall> {
        self.0.iter().find_map(|&bound| {
            let needed = (device * u128::from(bound.counts_device))
                .saturating_add(host * u128::from(bound.counts_host));
            (needed > bound.free).then_some(Shortfall { needed, bound })
        })
    }

    /// Refuses bytes that do not fit, naming those of `flags` that the user gave.
    pub fn require(&self, flags: &str, bytes: (u128, u128)) -> Result {
        let Some(shortfall) = self.shortfall(bytes) else { return Ok(()) };
        Err(Error::new(match blame::given_among(flags) {
            Some(given) => format!("{given}: too large: {shortfall}"),
            None => format!("the default size is too large: it {shortfall}"),
        }))
    }
}

impl Shortfall {
    /// The memory that is short.
    pub fn place(&self) -> &'static str {
        match (self.bound.counts_device, self.bound.counts_host) {
            (true, true) => "host and device memory",
            (true, false) => "device memory",
            (false, _) => "host memory",
        }
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { needed, bound: Bound { free, cause, .. } } = self;
        write!(f, "needs {needed} bytes of {}, and {free} are free{cause}", self.place())
    }
}

pub fn device_free() -> Result<usize> {
    Ok(cust::memory::mem_get_info()?.0)
}
