//! A card has its own instruction set and its own limits.

use emulator::{Launch, Memory, Module, Settings};

fn load(card: &str, target: &str, body: &str) -> Result<Module, String> {
    let mut settings = Settings::default();
    settings.card = card.parse().unwrap();
    let ptx = format!(
        ".version 7.0 .target {target} .address_size 64 .entry k() {{ .reg .b32 r; {body} }}"
    );
    Module::load(&Memory::with(settings), 0, &ptx).map_err(|error| error.to_string())
}

#[test]
fn an_instruction_needs_its_target_and_a_target_its_card() {
    let redux = "redux.sync.add.u32 r, r, -1;";
    let refusal = |card, target| load(card, target, redux).err().unwrap_or_default();
    assert_eq!(refusal("sm_86", "sm_80"), "");
    assert!(refusal("sm_86", "sm_75").contains("it needs sm_80, and the module is for sm_75"));
    assert!(refusal("sm_75", "sm_80").contains("a target up to the emulator's sm_75"));
}

#[test]
fn a_block_gets_as_much_shared_memory_as_its_card_allows() {
    for (card, kib) in [("sm_75", 64), ("sm_80", 163), ("sm_89", 99), ("sm_90", 227)] {
        let kernel = load(card, "sm_75", "").unwrap().kernel("k").unwrap();
        let starts = |bytes| {
            let mut launch = Launch::new([1; 3], [1; 3], &[]);
            (launch.shared_bytes, launch.shared_limit) = (bytes, u32::MAX);
            kernel.launch(&launch).is_ok()
        };
        assert!(starts(kib << 10) && !starts((kib << 10) + 1), "{card}");
        assert_eq!(kernel.occupancy(32, kib << 10), 1);
    }
}

#[test]
fn only_hopper_has_its_own_instructions_and_large_variables() {
    let refusal = |card, target, body| load(card, target, body).err().unwrap_or_default();
    let (fence, tile) = ("wgmma.fence.sync.aligned;", ".shared .b8 tile[99000]; mov.u32 r, tile;");
    assert_eq!(refusal("sm_90", "sm_90a", fence), "");
    assert!(refusal("sm_90", "sm_90", fence).contains("it needs a module for sm_90a"));
    assert!(refusal("sm_120", "sm_90a", fence).contains("only sm_90 runs code for sm_90a"));
    assert!(refusal("sm_90", "sm_90", tile).contains("too large"));
    let kernel = load("sm_90", "sm_90a", tile).unwrap().kernel("k").unwrap();
    kernel.launch(&Launch::new([1; 3], [1; 3], &[])).unwrap();
}
