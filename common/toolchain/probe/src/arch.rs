//! The GPU generation that PTX is written for.

use std::{fmt, str::FromStr};

/// Every target that both LLVM and `cuda_std` can serve.
const KNOWN: &[&str] = &[
    "sm_60", "sm_61", "sm_62", "sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_89",
    "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_120", "sm_120a",
];

/// A PTX target such as `sm_75`. Its code also runs on later GPUs, unless the name ends in `a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch(&'static str);

impl Arch {
    /// Turing, the oldest generation that CUDA 13 supports.
    pub const DEFAULT: Self = Self("sm_75");

    /// The compute capability without its dot: 75 for `sm_75`.
    pub fn capability(self) -> u32 {
        self.0.chars().filter_map(|c| c.to_digit(10)).fold(0, |number, digit| number * 10 + digit)
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match KNOWN.iter().find(|known| **known == name) {
            Some(known) => Ok(Self(known)),
            None => Err(format!("`{name}` is not a GPU target; use one of {}", KNOWN.join(", "))),
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_or_list_the_choices() {
        assert_eq!("sm_90a".parse::<Arch>().map(Arch::capability), Ok(90));
        assert_eq!("sm_75".parse(), Ok(Arch::DEFAULT));
        assert!("sm_76".parse::<Arch>().unwrap_err().contains("sm_75, sm_80"));
    }
}
