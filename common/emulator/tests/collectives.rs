//! Lanes meet at the collective whose mask they share, in whatever order they arrive.

use emulator::{Kind, Launch, Memory, Module};

/// Lanes 0 to 15 shuffle, and then the whole warp votes. Lanes 0 to 7 come last, by a detour, when the
/// upper half is already at the vote.
const PTX: &str = "
    .version 6.3 .target sm_75 .address_size 64 .entry detour(.param .u64 out) {
        .reg .pred upper, late, yes; .reg .b32 lane, value, votes; .reg .b64 at, offset;
        mov.u32 lane, %tid.x; add.u32 value, lane, 100;
        setp.ge.u32 upper, lane, 16; @upper bra ballot;
        setp.lt.u32 late, lane, 8; @late bra far;
        shuffle: shfl.sync.idx.b32 value, value, 3, 31, 0xffff;
        ballot: setp.eq.u32 yes, value, 103; vote.sync.ballot.b32 votes, yes, -1;
        ld.param.u64 at, [out]; mul.wide.u32 offset, lane, 4; add.u64 at, at, offset;
        st.u32 [at], votes; ret;
        far: bra shuffle;
    }";

#[test]
fn a_vote_waits_for_lanes_that_are_still_at_a_shuffle() {
    let memory = Memory::new(false);
    let out = memory.allocate(0, Kind::Device, 128).unwrap();
    let kernel = Module::load(&memory, 0, PTX).unwrap().kernel("detour").unwrap();
    kernel.launch(&Launch::new([1, 1, 1], [32, 1, 1], &[&out.to_le_bytes()])).unwrap();
    let mut votes = [0; 128];
    memory.read(out, &mut votes).unwrap();
    assert_eq!(votes[..], 0xffff_u32.to_le_bytes().repeat(32));
}
