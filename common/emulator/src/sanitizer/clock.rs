//! A vector clock for millions of threads: a map from who to the time up to which their accesses are known.
//!
//! It is a persistent Patricia trie. Clocks that were made from each other share their nodes, so a copy
//! is free and a join costs only as much as they differ.

use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Clock(Option<Arc<Node>>);

struct Node {
    /// What its keys have in common: their bits above `bit`, or all of a leaf's.
    prefix: u64,
    /// The bit that tells its halves apart, or 0 in a leaf.
    bit: u64,
    content: Content,
}

enum Content {
    Time(u32),
    Halves([Arc<Node>; 2]),
}

fn above(bit: u64) -> u64 {
    if bit == 0 { !0 } else { !(bit | (bit - 1)) }
}

fn branch(key: u64, bit: u64, halves: [Arc<Node>; 2]) -> Arc<Node> {
    Arc::new(Node { prefix: key & above(bit), bit, content: Content::Halves(halves) })
}

fn join(a: &Arc<Node>, b: &Arc<Node>) -> Arc<Node> {
    if Arc::ptr_eq(a, b) {
        return a.clone();
    }
    let (a, b) = if a.bit < b.bit { (b, a) } else { (a, b) };
    if b.prefix & above(a.bit) != a.prefix {
        let bit = 1 << (a.prefix ^ b.prefix).ilog2();
        let halves = if a.prefix & bit == 0 { [a, b] } else { [b, a] };
        return branch(a.prefix, bit, halves.map(Arc::clone));
    }
    let halves = match (&a.content, &b.content) {
        (Content::Time(ours), Content::Time(theirs)) => {
            // Of equals it takes `b`, so that clocks which learn from one another come to share nodes.
            return if ours <= theirs { b } else { a }.clone();
        }
        (Content::Halves(ours), Content::Halves(theirs)) if a.bit == b.bit => {
            [0, 1].map(|side| join(&ours[side], &theirs[side]))
        }
        (Content::Halves(ours), _) => {
            let (mut halves, side) = (ours.clone(), usize::from(b.prefix & a.bit != 0));
            halves[side] = join(&ours[side], b);
            halves
        }
        (Content::Time(_), Content::Halves(_)) => unreachable!("`a` has the higher bit"),
    };
    let has_them = |node: &&Arc<Node>| match &node.content {
        Content::Halves(own) => own.iter().zip(&halves).all(|(own, half)| Arc::ptr_eq(own, half)),
        Content::Time(_) => false,
    };
    let same = [b, a].into_iter().find(has_them).cloned();
    same.unwrap_or_else(|| branch(a.prefix, a.bit, halves))
}

impl Clock {
    pub fn of(key: u64, time: u32) -> Self {
        Self(Some(Arc::new(Node { prefix: key, bit: 0, content: Content::Time(time) })))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether one is a copy of the other. Equal clocks need not be.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// 0 if it has no such key.
    pub fn time(&self, key: u64) -> u32 {
        let Some(mut node) = self.0.as_ref() else { return 0 };
        loop {
            match &node.content {
                Content::Time(time) => return if node.prefix == key { *time } else { 0 },
                Content::Halves(halves) => node = &halves[usize::from(key & node.bit != 0)],
            }
        }
    }

    /// Takes the later time for each key.
    pub fn join(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (_, None) => {}
            (None, theirs) => self.0.clone_from(theirs),
            (Some(ours), Some(theirs)) if Arc::ptr_eq(ours, theirs) => {}
            (Some(ours), Some(theirs)) => self.0 = Some(join(ours, theirs)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    #[test]
    fn it_joins_as_an_array_of_times_would() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let keys: [u64; 40] =
            std::array::from_fn(
                |i| if i < 20 { i as u64 } else { rng.random::<u64>() >> (i - 20) },
            );
        let mut pairs = vec![(Clock::default(), [0; 40]); 6];
        for step in 0..3000 {
            let (to, from) = (rng.random_range(0..6), rng.random_range(0..6));
            let (key, time) = (rng.random_range(0..40), rng.random_range(1..1000));
            let single =
                (Clock::of(keys[key], time), std::array::from_fn(|i| time * u32::from(i == key)));
            let other = if step % 3 == 0 { pairs[from].clone() } else { single };
            let (clock, times) = &mut pairs[to];
            if step % 17 == 0 {
                (*clock, *times) = (Clock::default(), [0; 40]);
            }
            clock.join(&other.0);
            *times = std::array::from_fn(|i| times[i].max(other.1[i]));
            assert_eq!(keys.map(|key| clock.time(key)), *times);
        }
    }
}
