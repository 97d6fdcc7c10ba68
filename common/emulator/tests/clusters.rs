//! Clusters of any shape, and waits that never end.

use emulator::{Kind, Launch, Memory, Module, Settings};

/// The word that each block leaves in `r`, or why the launch fails.
fn run(body: &str, grid: [u32; 3], cluster: [u32; 3]) -> Result<Vec<u32>, String> {
    let ptx = format!(
        ".version 8.0 .target sm_90a .address_size 64 .shared .align 8 .b64 cell;
        .entry k(.param .u64 out) {{
            .reg .b32 r, w, x, y; .reg .b64 to; .reg .pred p; mov.u32 r, 0; {body}
            mov.u32 x, %ctaid.x; mov.u32 y, %ctaid.y; mov.u32 w, %nctaid.x; mad.lo.u32 x, y, w, x;
            ld.param.u64 to, [out]; mad.wide.u32 to, x, 4, to; st.u32 [to], r;
        }}"
    );
    let mut settings = Settings::default();
    (settings.card, settings.sanitize) = ("sm_90".parse().unwrap(), true);
    let (memory, mut bytes) = (Memory::with(settings), vec![0; 4 * (grid[0] * grid[1]) as usize]);
    let out = memory.allocate(0, Kind::Device, bytes.len() as u64).unwrap();
    let arguments: [&[u8]; 1] = [&out.to_le_bytes()];
    let mut launch = Launch::new(grid, [1; 3], &arguments);
    launch.cluster = Some(cluster);
    let kernel = Module::load(&memory, 0, &ptx).unwrap().kernel("k").unwrap();
    kernel.launch(&launch).map_err(|why| why.to_string())?;
    memory.read(out, &mut bytes).unwrap();
    Ok(bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect())
}

const BARRIER: &str = "barrier.cluster.arrive; barrier.cluster.wait;";

#[test]
fn a_cluster_is_a_box_of_the_grid() {
    let ranks = run("mov.u32 r, %cluster_ctarank;", [4, 2, 1], [2, 2, 1]);
    assert_eq!(ranks.unwrap(), [0, 1, 0, 1, 2, 3, 2, 3]);
    // Each block reads the x of its cluster's last.
    let body = format!(
        "mov.u32 x, %ctaid.x; st.shared.u32 [cell], x; {BARRIER}
        mov.u32 w, cell; mapa.shared::cluster.u32 w, w, 3; ld.shared::cluster.u32 r, [w]; {BARRIER}"
    );
    assert_eq!(run(&body, [4, 2, 1], [2, 2, 1]).unwrap(), [1, 1, 3, 3, 1, 1, 3, 3]);
    assert!(run(&body, [4, 2, 1], [2, 1, 1]).unwrap_err().contains("block 3 of a cluster of 2"));
    assert!(run("", [3, 1, 1], [2, 1, 1]).unwrap_err().contains("must be a multiple"));
    assert!(run("", [9, 1, 1], [9, 1, 1]).unwrap_err().contains("from 1 to 8 blocks"));
}

#[test]
fn a_flag_in_shared_memory_hands_data_to_another_block() {
    let body = |release: &str| {
        format!(
            "st.shared.u32 [cell], 0; {BARRIER} mov.u32 x, %cluster_ctarank; setp.eq.u32 p, x, 0; @p bra wait;
            mov.u32 w, cell; mapa.shared::cluster.u32 w, w, 0; st.shared::cluster.u32 [w+4], 7;
            st.{release}.cluster.shared::cluster.u32 [w], 1; bra done;
            wait: ld.acquire.cluster.shared.u32 x, [cell]; setp.eq.u32 p, x, 0; @p bra wait; ld.shared.u32 r, [cell+4];
            done: {BARRIER}"
        )
    };
    assert_eq!(run(&body("release"), [2, 1, 1], [2, 1, 1]).unwrap(), [7, 0]);
    assert!(
        run(&body("relaxed"), [2, 1, 1], [2, 1, 1])
            .unwrap_err()
            .contains("a race in shared memory")
    );
}

#[test]
fn a_try_wait_gives_up_but_a_loop_of_them_is_reported() {
    let (start, attempt) = (
        "mbarrier.init.shared.b64 [cell], 2;",
        "mbarrier.try_wait.parity.shared.b64 p, [cell], 0;",
    );
    let arrive = "mbarrier.arrive.shared.b64 _, [cell];";
    let note = format!("{attempt} selp.u32 x, 1, 0, p; mad.lo.u32 r, r, 2, x;");
    assert_eq!(
        run(&format!("{start} {arrive} {note} {arrive} {note}"), [1; 3], [1; 3]).unwrap(),
        [0b01]
    );
    let report = run(&format!("{start} {arrive} again: {attempt} @!p bra again;"), [1; 3], [1; 3])
        .unwrap_err();
    assert!(
        report.contains("can never complete") && report.contains("lacks 1 of the 2 arrivals"),
        "{report}"
    );
    assert!(run(arrive, [1; 3], [1; 3]).unwrap_err().contains("has not been initialised"));
    assert!(
        run("barrier.cluster.wait;", [2, 1, 1], [2, 1, 1])
            .unwrap_err()
            .contains("can never complete")
    );
}

#[test]
fn the_last_to_take_a_ticket_in_another_block_may_reset_it() {
    let body = format!(
        "st.shared.u32 [cell], 0; {BARRIER} mov.u32 w, cell; mapa.shared::cluster.u32 w, w, 0;
        atom.acq_rel.cluster.shared::cluster.add.u32 r, [w], 1; setp.eq.u32 p, r, 3; @p st.shared::cluster.u32 [w], 0; {BARRIER}"
    );
    assert_eq!(run(&body, [4, 1, 1], [4, 1, 1]).unwrap(), [0, 1, 2, 3]);
}
