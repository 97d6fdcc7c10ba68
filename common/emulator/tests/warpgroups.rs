//! `wgmma` with tiles in shared variables.

use emulator::{Launch, Memory, Module, Settings};

/// Runs a warpgroup that fills `first` and then `second` with zeros. `PRODUCT` multiplies registers by the
/// tile at `first` that has this `stride`, and waits.
fn run(stride: u64, body: &str) -> Result<u64, String> {
    let product = format!(
        "cvt.u64.u32 tile, w; bfe.u64 tile, tile, 4, 14; or.b64 tile, tile, {:#x}; wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n48k16.f32.f16.f16 {{{}}}, {{a, a, a, a}}, tile, 0, 1, 1, 0;
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
        (stride / 16) << 32 | 8 << 16,
        Vec::from_iter((0..24).map(|i| format!("d{i}"))).join(", "),
    );
    let ptx = format!(
        ".version 8.0 .target sm_90a .address_size 64 .shared .align 128 .b8 first[2048]; .shared .align 128 .b8 second[8192];
        .entry k() {{
            .reg .b32 a, w, x, own, d<24>; .reg .b64 tile; .reg .pred p; mov.u32 x, %tid.x; mov.u32 a, 0; setp.eq.u32 p, x, 0;
            mov.u32 w, first; mad.lo.u32 own, x, 16, w; st.shared.v4.b32 [own], {{a, a, a, a}};
            mov.u32 own, second; mad.lo.u32 own, x, 4, own; st.shared.u32 [own], a; bar.sync 0; {}
        }}",
        body.replace("PRODUCT", &product)
    );
    let mut settings = Settings::default();
    (settings.card, settings.sanitize) = ("sm_90".parse().unwrap(), true);
    let kernel = Module::load(&Memory::with(settings), 0, &ptx).unwrap().kernel("k").unwrap();
    kernel.launch(&Launch::new([1; 3], [128, 1, 1], &[])).map_err(|why| why.to_string())
}

#[test]
fn a_tile_must_lie_in_one_variable() {
    run(256, "PRODUCT").unwrap();
    // The second stride takes the tile's last rows to an address of the next variable.
    for stride in [512, (1 << 20) / 5 / 16 * 16 + 512] {
        assert!(run(stride, "PRODUCT").unwrap_err().contains("out-of-bounds"), "{stride}");
    }
}

#[test]
fn one_thread_may_give_back_what_its_warpgroup_has_loaded_for_a_product() {
    let (load, refill) = ("ld.shared.u32 a, [own];", "@p st.shared.u32 [second+508], x;");
    run(256, &format!("{load} PRODUCT {refill}")).unwrap();
    assert!(run(256, &format!("PRODUCT {load} {refill}")).unwrap_err().contains("a race"));
}
