// On the host, a thread stands for each of the block's. The program prints the inputs, and then each
// case's results.

use std::{
    cell::Cell,
    sync::{Arc, Barrier, Mutex},
};

macro_rules! launch {
    ($($case:ident)*) => {
        fn main() {
            run(&[
                ("a", |a, _| a),
                ("b", |_, b| b),
                $((stringify!($case), cases::$case)),*
            ])
        }
    };
}

thread_local!(static TID: Cell<usize> = const { Cell::new(0) });

fn run(cases: &[(&str, fn(u64, u64) -> u64)]) {
    // The others would wait for ever.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| (report(panic), std::process::exit(1)).1));
    let results = std::thread::scope(|scope| {
        let threads: [_; THREADS] = core::array::from_fn(|tid| {
            scope.spawn(move || {
                TID.set(tid);
                let (a, b) = (input(tid), input((tid * 27 + 11) % THREADS));
                cases.iter().map(|(_, case)| case(a, b)).collect::<Vec<_>>()
            })
        });
        threads.map(|thread| thread.join().unwrap())
    });
    for (index, (name, _)) in cases.iter().enumerate() {
        println!(
            "{name}{}",
            results.iter().map(|it| format!(" {:x}", it[index])).collect::<String>()
        );
    }
}

/// The values on both sides of where each width wraps, then small ones, then random ones.
fn input(tid: usize) -> u64 {
    match tid {
        0..32 => {
            let bits = [7, 8, 15, 16, 31, 32, 63, 64][tid / 4];
            1u64.unbounded_shl(bits).wrapping_add_signed([0, -1, 1, -2][tid % 4])
        }
        32..40 => (tid as i64 * 13 - 460) as u64,
        _ => TABLE[tid] ^ TABLE[3 * tid] >> 29,
    }
}

/// Waits for the threads whose bits are in `mask`, and returns each one's value.
fn meet(mask: u64, value: u64) -> [u64; THREADS] {
    type Meeting = (Barrier, Mutex<[u64; THREADS]>);
    static MEETINGS: Mutex<BTreeMap<u64, Arc<Meeting>>> = Mutex::new(BTreeMap::new());
    let new = || Arc::new((Barrier::new(mask.count_ones() as usize), Mutex::new([0; THREADS])));
    let meeting = MEETINGS.lock().unwrap().entry(mask).or_insert_with(new).clone();
    let (barrier, values) = &*meeting;
    values.lock().unwrap()[TID.get()] = value;
    barrier.wait();
    let all = *values.lock().unwrap();
    barrier.wait();
    all
}

fn meet_in_warp(mask: u32, value: u64) -> Vec<u64> {
    let first = TID.get() / 32 * 32;
    meet(u64::from(mask) << first, value)[first..first + 32].into()
}

fn barrier() {
    meet(!0, 0);
}

fn count(vote: bool) -> u32 {
    meet(!0, vote.into()).iter().sum::<u64>() as u32
}

fn exchange(value: u64, from: u32) -> u64 {
    meet(!0, value)[from as usize % THREADS]
}

fn ballot(vote: bool) -> u32 {
    meet_in_warp(!0, vote.into()).iter().rev().fold(0, |votes, &vote| votes << 1 | vote as u32)
}

fn shuffle(value: u64, lane: u32) -> u64 {
    meet_in_warp(!0, value)[lane as usize % 32]
}

fn broadcast(mask: u32, value: u32) -> u32 {
    meet_in_warp(mask, value.into())[mask.trailing_zeros() as usize] as u32
}
