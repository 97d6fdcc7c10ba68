//! The forms that only `sm_90a` has. Their blocks come in clusters of two, and have [`SHARED_BYTES`] at `tiles`.

mod copies;
mod products;

pub use copies::Tensors;

use super::Forms;

pub const SHARED_BYTES: u32 = 40 << 10;
pub const DECLARATIONS: &str =
    ".shared .align 8 .b64 barriers[2]; .extern .shared .align 1024 .b8 tiles[];\n";

/// Sets `x` to the thread's number in its block, `q` if that is 0, and `w` to its 16 bytes of `tiles`.
const OWN: &str =
    "mov.u32 x, %tid.x; setp.eq.u32 q, x, 0; mov.u32 w, tiles; mad.lo.u32 w, x, 16, w;";
const CLUSTER_BARRIER: &str = "barrier.cluster.arrive; barrier.cluster.wait;";
const WAIT: &str =
    "{ again: mbarrier.try_wait.parity.shared.b64 p, [barriers], 0; @!p bra again; }";

pub fn all() -> Forms {
    let mut forms = Forms::default();
    products::add(&mut forms);
    copies::add(&mut forms);
    clusters(&mut forms);
    barriers(&mut forms);

    let text = "or.b32 w, a, 0x100; shfl.sync.idx.b32 w, w, 0, 31, -1; mov.u32 x, %lanemask_eq; and.b32 x, x, w;
        setp.ne.u32 q, x, 0; @q elect.sync r|s, w;";
    forms.one("elect.sync", "b32 pred <- b32", text);
    for (count, registers) in [("x1", "e"), ("x2", "e, g"), ("x4", "e, f, g, h")] {
        let text = format!(
            ".reg .b32 e, f, g, h, other; mov.b64 {{e, f}}, a; mov.b64 {{g, h}}, b; {OWN} st.shared.v2.b64 [w], {{b, a}};
            xor.b32 other, w, 48; bar.sync 0; OP [other], {{{registers}}}; bar.sync 0; ld.shared.v2.b64 {{r, s}}, [w];"
        );
        forms.each(
            "",
            &["stmatrix.sync.aligned.m8n8", count, "- trans", "shared.b16"],
            "b64 b64 <- b64 b64",
            &text,
        );
    }
    let text = "griddepcontrol.wait; setmaxnreg.dec.sync.aligned.u32 32; mov.b32 r, a; griddepcontrol.launch_dependents;";
    forms.one("what changes no result", "b32 <- b32", text);
    forms
}

fn clusters(forms: &mut Forms) {
    let names = "cluster_ctarank cluster_nctarank cluster_ctaid.x cluster_nctaid.x cluster_nctaid.y clusterid.x nclusterid.x";
    for name in names.split(' ') {
        forms.one(&format!("%{name}"), "b32 <- b32", "mov.u32 r, OP;");
    }
    let start = format!(
        ".reg .b32 rank, there; {OWN} st.shared.u64 [w], a; mov.u32 rank, %cluster_ctarank; xor.b32 rank, rank, 1;
        mapa.shared::cluster.u32 there, w, rank; cvt.u64.u32 z, w; cvta.shared.u64 z, z; mapa.u64 z, z, rank; {CLUSTER_BARRIER}"
    );
    for (name, text, ending) in [
        (
            "a load",
            "ld.shared::cluster.u64 r, [there]; getctarank.shared::cluster.u32 s, there;",
            "",
        ),
        ("a generic load", "ld.u64 r, [z]; getctarank.u64 s, z;", ""),
        ("a store", "st.shared::cluster.u64 [there+8], b;", "ld.shared.u64 r, [w+8];"),
        (
            "an atomic",
            "atom.cluster.shared::cluster.add.u32 s, [there], 77;",
            "ld.shared.u64 r, [w];",
        ),
    ] {
        let text = format!("{start} {text} {CLUSTER_BARRIER} {ending}");
        forms.one(&format!("{name} in another block"), "b64 b32 <- b64 b64", &text);
    }
    let text = format!(
        "{OWN} @q mbarrier.init.shared.b64 [barriers], 128; fence.mbarrier_init.release.cluster; {start}
        st.shared::cluster.u64 [there+8], b; mov.u32 there, barriers; mapa.shared::cluster.u32 there, there, rank;
        mbarrier.arrive.release.cluster.shared::cluster.b64 _, [there];
        again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [barriers], 0; @!p bra again;
        ld.shared.u64 r, [w+8]; {CLUSTER_BARRIER}"
    );
    forms.one("an arrival in another block", "b64 <- b64 b64", &text);
}

/// One thread arrives, and notes after each step whether phase 0 is complete, and the one before it.
fn barriers(forms: &mut Forms) {
    let note = |parity| {
        format!(
            "mbarrier.test_wait.parity.shared.b64 p, [barriers], {parity}; selp.u32 x, 1, 0, p; mad.lo.u32 r, r, 2, x;"
        )
    };
    let note = note(0) + &note(1);
    let (arrive, expect) = (
        "mbarrier.arrive.shared.b64 _, [barriers]",
        "mbarrier.expect_tx.shared.b64 [barriers], 16",
    );
    for (name, steps) in [
        ("three phases", vec![arrive; 9]),
        (
            "arrivals with a count",
            vec!["mbarrier.arrive.shared.b64 _, [barriers], 2", arrive, arrive],
        ),
        ("bytes that never come", vec![expect, arrive, arrive, arrive]),
    ] {
        let steps = String::from_iter(steps.iter().map(|step| format!("{step}; {note}")));
        let text = format!(
            "{OWN} @!q bra done; mbarrier.init.shared.b64 [barriers], 3; {note} {steps} mbarrier.inval.shared.b64 [barriers]; done:"
        );
        forms.one(&format!("an mbarrier's {name}"), "b32 <- b32", &text);
    }
    for (name, arrival) in [(".noinc", ""), ("", "mbarrier.arrive.shared.b64 _, [barriers];")] {
        let text = format!(
            "{OWN} @q mbarrier.init.shared.b64 [barriers], 128; cvta.to.global.u64 z, cell; st.global.v2.b64 [z], {{a, b}};
            membar.gl; bar.sync 0; cp.async.ca.shared.global [w], [z], 16; OP [barriers]; {arrival} {WAIT}
            xor.b32 w, w, 1008; ld.shared.v2.b64 {{r, s}}, [w];"
        );
        forms.one(
            &format!("cp.async.mbarrier.arrive{name}.shared.b64"),
            "b64 b64 <- b64 b64",
            &text,
        );
    }
}
