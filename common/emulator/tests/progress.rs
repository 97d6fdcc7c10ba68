//! Blocks that wait for later ones finish, even with one core, however they wait.

use emulator::{Kind, Launch, Memory, Module};
use std::{sync::mpsc, thread, time::Duration};

const BLOCKS: u32 = 20;

/// Each block counts itself in, and runs `look` until that leaves the full count in `seen`.
fn all_blocks_meet(look: &'static str) {
    let ptx = format!(
        ".version 6.3 .target sm_75 .address_size 64 .entry meet(.param .u64 counter) {{
            .shared .u32 news; .reg .pred first, waiting; .reg .b32 seen; .reg .b64 at;
            ld.param.u64 at, [counter]; mov.u32 seen, %tid.x; setp.eq.u32 first, seen, 0;
            @first red.add.u32 [at], 1;
            again: {look} setp.ne.u32 waiting, seen, {BLOCKS}; @waiting bra again;
        }}"
    );
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        let memory = Memory::new(false);
        let counter = memory.allocate(0, Kind::Device, 4).unwrap();
        memory.fill(counter, [0], 4).unwrap();
        let kernel = Module::load(&memory, 0, &ptx).unwrap().kernel("meet").unwrap();
        let launch =
            || kernel.launch(&Launch::new([BLOCKS, 1, 1], [64, 1, 1], &[&counter.to_le_bytes()]));
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        done.send(one_core.install(launch).is_ok())
    });
    assert_eq!(finished.recv_timeout(Duration::from_secs(60)), Ok(true));
}

#[test]
fn with_a_volatile_read() {
    all_blocks_meet("ld.volatile.u32 seen, [at];");
}

#[test]
fn with_an_atomic_that_changes_nothing() {
    all_blocks_meet("atom.or.b32 seen, [at], 0;");
}

#[test]
fn with_a_fence_and_a_plain_read() {
    all_blocks_meet("membar.gl; ld.u32 seen, [at];");
}

#[test]
fn with_one_thread_looking_for_its_block() {
    all_blocks_meet(
        "@first ld.acquire.gpu.u32 seen, [at]; @first st.shared.u32 [news], seen;
         bar.sync 0; ld.shared.u32 seen, [news]; bar.sync 0;",
    );
}

#[test]
fn a_grid_needs_none_of_rayons_threads() {
    let ptx = ".version 6.3 .target sm_75 .address_size 64 .entry k() { .reg .b32 r; .reg .pred p;
        mov.u32 r, 0; again: add.u32 r, r, 1; setp.lt.u32 p, r, 100000; @p bra again; }";
    let kernel = Module::load(&Memory::new(false), 0, ptx).unwrap().kernel("k").unwrap();
    let finished = std::sync::Barrier::new(rayon::current_num_threads() + 1);
    rayon::in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| _ = finished.wait());
        assert_eq!(kernel.launch(&Launch::new([8, 1, 1], [1; 3], &[])).unwrap(), 8 * 300_002);
        finished.wait();
    });
}
