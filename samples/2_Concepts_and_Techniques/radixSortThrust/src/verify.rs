//! Checks a sort without sorting: the records must be in order, and must be the input's.

use crate::{keys::Key, records::Records};
use sdk::Error;

/// A sum of hashes, which does not depend on the order of the records.
#[derive(Clone, Copy, PartialEq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of<K: Key>(keys: &[K], values: Option<&[u32]>) -> Self {
        // The mixing step of SplitMix64.
        let hash = |mut word: u64| {
            word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            word ^ word >> 31
        };
        let record = |at: usize| hash(keys[at].bits()) ^ u64::from(value(values, at));
        Self((0..keys.len()).map(|at| hash(record(at))).fold(0, u64::wrapping_add))
    }
}

fn value(values: Option<&[u32]>, at: usize) -> u32 {
    values.map_or(0, |values| values[at])
}

/// Checks the `output` of the step called `name`.
pub fn sorted<K: Key>(name: &str, output: &Records<K>, input: Fingerprint) -> sdk::Result {
    let values = output.values.as_ref().map(|values| values.as_host_vec()).transpose()?;
    judge(&output.keys.as_host_vec()?, values.as_deref(), input)
        .map_err(|why| Error::new(format!("{name}: {why}")))
}

fn judge<K: Key>(keys: &[K], values: Option<&[u32]>, input: Fingerprint) -> Result<(), String> {
    // The values rose in the input, so after a stable sort they rise among equal keys.
    let order =
        |i: usize, j: usize| keys[i].compare(keys[j]).then(value(values, i).cmp(&value(values, j)));
    if let Some(at) = (1..keys.len()).find(|&at| order(at - 1, at).is_gt()) {
        return Err(format!("records {} and {at} are out of order", at - 1));
    }
    if Fingerprint::of(keys, values) != input {
        return Err("the output does not have the input's records".into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_stable_order_of_the_same_records_passes() {
        let input = Fingerprint::of(&[2.5f32, -1.0, 2.5], Some(&[0, 1, 2]));
        let verdict = |keys: [f32; 3], values: [u32; 3]| judge(&keys, Some(&values), input);
        assert_eq!(verdict([-1.0, 2.5, 2.5], [1, 0, 2]), Ok(()));
        assert!(verdict([2.5, -1.0, 2.5], [0, 1, 2]).unwrap_err().contains("0 and 1"));
        assert!(verdict([-1.0, 2.5, 2.5], [1, 2, 0]).unwrap_err().contains("1 and 2"));
        assert!(verdict([-1.0, 2.5, 2.5], [0, 1, 2]).unwrap_err().contains("input's records"));
        assert!(verdict([-1.0, 2.5, 2.5], [1, 0, 0]).unwrap_err().contains("input's records"));
    }
}
