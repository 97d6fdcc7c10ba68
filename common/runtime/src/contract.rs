//! What `#[kernel]` states about a launch. The compiler leaves it in the PTX, as a line
//! `// kernel SYMBOL X Y Z SHARED_BYTES SHARED_BYTES_PER_THREAD RUST_PATH`.

/// One kernel's line.
#[derive(Clone, Debug, PartialEq)]
pub struct Contract {
    /// The function's full name, escaped to ASCII.
    pub path: String,
    block: Option<[u32; 3]>,
    shared_bytes: u32,
    shared_bytes_per_thread: u32,
}

impl Contract {
    /// Reads what follows `// kernel `, if it is about `symbol`.
    pub fn parse(note: &str, symbol: &str) -> Option<Self> {
        let mut words = note.strip_prefix(symbol)?.strip_prefix(' ')?.splitn(6, ' ');
        let mut number = || words.next()?.parse().ok();
        let block = Some([number()?, number()?, number()?]).filter(|block| block[0] != 0);
        let (shared_bytes, shared_bytes_per_thread) = (number()?, number()?);
        Some(Self { path: words.next()?.into(), block, shared_bytes, shared_bytes_per_thread })
    }

    /// The dynamic shared memory of a launch: what is `given`, or else what the kernel needs.
    pub fn admit(&self, block: [u32; 3], given: Option<u32>) -> Result<u32, String> {
        if let Some(stated) = self.block.filter(|&stated| stated != block) {
            return Err(format!("it needs blocks of {}, not {}", shape(stated), shape(block)));
        }
        let threads = block.into_iter().fold(1, u32::saturating_mul);
        let needed =
            threads.saturating_mul(self.shared_bytes_per_thread).saturating_add(self.shared_bytes);
        match given.unwrap_or(needed) {
            bytes if bytes < needed => {
                Err(format!("it needs {needed} bytes of dynamic shared memory, not {bytes}"))
            }
            bytes => Ok(bytes),
        }
    }
}

/// As a launch spells it.
pub fn shape(sides: [u32; 3]) -> String {
    match sides {
        [x, 1, 1] => x.to_string(),
        [x, y, 1] => format!("({x}, {y})"),
        [x, y, z] => format!("({x}, {y}, {z})"),
    }
}

#[cfg(test)]
mod tests {
    use super::Contract;

    const NOTE: &str = "sum_f32_4 16 2 1 100 4 k::sum<f32, 4>";

    #[test]
    fn a_note_is_about_one_symbol() {
        assert_eq!(Contract::parse(NOTE, "sum_f32_4").unwrap().path, "k::sum<f32, 4>");
        assert_eq!(Contract::parse(NOTE, "sum_f32"), None);
    }

    #[test]
    fn shared_memory_defaults_to_the_need_and_may_not_be_less() {
        let contract = Contract::parse(NOTE, "sum_f32_4").unwrap();
        assert_eq!(contract.admit([16, 2, 1], None), Ok(228));
        assert_eq!(contract.admit([16, 2, 1], Some(256)), Ok(256));
        assert!(contract.admit([16, 2, 1], Some(227)).is_err());
        assert_eq!(
            contract.admit([32, 1, 1], None).unwrap_err(),
            "it needs blocks of (16, 2), not 32"
        );
    }
}
