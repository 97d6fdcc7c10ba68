//! The mistakes that `cp.async` invites, which a GPU seldom shows.

use emulator::{Kind, Launch, Memory, Module};

/// Each of 64 threads starts two groups of copies, runs `middle`, and reads at `w` in shared memory.
fn run(middle: &str) -> Result<(), String> {
    let ptx = format!(
        ".version 7.0\n.target sm_80\n.address_size 64
        .visible .entry copy(.param .u64 from) {{
            .shared .align 16 .b8 cells[2048]; .reg .b32 me, w, value; .reg .b64 source;
            ld.param.u64 source, [from]; mov.u32 me, %tid.x; mov.u32 w, cells; mad.lo.u32 w, me, 32, w;
            cp.async.cg.shared.global [w], [source], 16; cp.async.commit_group;
            cp.async.cg.shared.global [w+16], [source], 16; cp.async.commit_group;
            {middle}
            ld.shared.u32 value, [w];
        }}"
    );
    let memory = Memory::new(true);
    let source = memory.allocate(0, Kind::Device, 16).unwrap();
    memory.write(source, &[7; 16]).unwrap();
    let kernel = Module::load(&memory, 0, &ptx).unwrap().kernel("copy").unwrap();
    let outcome = kernel.launch(&Launch::new([1; 3], [64, 1, 1], &[&source.to_le_bytes()]));
    outcome.map(drop).map_err(|error| error.to_string())
}

#[test]
fn a_copy_lands_only_when_its_group_is_waited_for() {
    assert_eq!(run("cp.async.wait_group 1;"), Ok(()));
    for early in
        ["bar.sync 0;", "cp.async.wait_group 2;", "cp.async.wait_group 1; add.u32 w, w, 16;"]
    {
        assert!(run(early).unwrap_err().contains("an uninitialised read"), "{early}");
    }
}

#[test]
fn another_threads_copy_needs_a_barrier_after_the_wait() {
    assert_eq!(run("cp.async.wait_all; bar.sync 0; xor.b32 w, w, 32;"), Ok(()));
    assert!(
        run("bar.sync 0; cp.async.wait_all; xor.b32 w, w, 32;").unwrap_err().contains("a race")
    );
}
