//! The tensor cores' instructions, and the asynchronous copies that feed them.

use super::Forms;

pub fn add(forms: &mut Forms) {
    products(forms);
    // Each thread has 16 bytes of shared memory at `w`.
    let own = "mov.u32 x, %tid.x; mov.u32 w, shared_cells; mad.lo.u32 w, x, 16, w;";
    for (count, registers) in [("x1", "e"), ("x2", "e, g"), ("x4", "e, f, g, h")] {
        let text = format!(
            ".reg .b32 e, f, g, h; mov.b32 f, 0; mov.b32 g, 0; mov.b32 h, 0;
            {own} st.shared.v2.b64 [w], {{a, b}}; bar.sync 0; xor.b32 w, w, 48;
            OP {{{registers}}}, [w]; mov.b64 r, {{e, f}}; mov.b64 s, {{g, h}};"
        );
        let parts = ["ldmatrix.sync.aligned.m8n8", count, "- trans", "shared.b16"];
        forms.each("", &parts, "b64 b64 <- b64 b64", &text);
    }

    let fill = format!(
        "{own} st.shared.v2.b64 [w], {{b, a}}; cvta.to.global.u64 z, cell; st.global.v2.b64 [z], {{a, b}};
        membar.gl; and.b32 x, c, 15;"
    );
    let (signature, read) = ("b64 b64 <- b64 b64 b32", "ld.shared.v2.b64 {r, s}, [w];");
    for (cache, size) in [("ca", "4"), ("ca", "8"), ("ca", "16"), ("cg", "16"), ("cg", "16, x")] {
        let text = format!("{fill} OP [w], [z], {size}; cp.async.wait_all; {read}");
        forms.each(size, &["cp.async", cache, "shared.global"], signature, &text);
    }
    let text = format!(
        "{fill} cp.async.ca.shared.global [w], [z+8], 8; cp.async.commit_group;
        cp.async.ca.shared.global [w+8], [z], 8; cp.async.commit_group;
        cp.async.wait_group 1; ld.shared.b64 r, [w]; cp.async.wait_group 0; ld.shared.b64 s, [w+8];"
    );
    forms.one("groups of asynchronous copies", signature, &text);
}

/// How floating-point sums round differs between GPUs, so those inputs are cut down until nothing does.
fn products(forms: &mut Forms) {
    // A's and B's registers, the bits of them that are kept, and the bits that are then set.
    for (opcode, a, b, kept, set) in [
        ("m16n8k16.row.col.f32.f16.f16.f32", 4, 2, "0x87f087f0", "0x38003800"),
        ("m16n8k8.row.col.f32.f16.f16.f32", 2, 1, "0x87f087f0", "0x38003800"),
        ("m16n8k16.row.col.f32.bf16.bf16.f32", 4, 2, "0x80fe80fe", "0x3f003f00"),
        ("m16n8k8.row.col.f32.bf16.bf16.f32", 2, 1, "0x80fe80fe", "0x3f003f00"),
        ("m16n8k8.row.col.f32.tf32.tf32.f32", 4, 2, "0x80fe1fff", "0x3f000000"),
        ("m16n8k4.row.col.f32.tf32.tf32.f32", 2, 1, "0x80fe1fff", "0x3f000000"),
        ("m16n8k32.row.col.s32.s8.s8.s32", 4, 2, "-1", "0"),
        ("m16n8k32.row.col.s32.u8.s8.s32", 4, 2, "-1", "0"),
        ("m16n8k16.row.col.s32.s8.u8.s32", 2, 1, "-1", "0"),
        ("m8n8k16.row.col.s32.s8.s8.s32", 1, 1, "-1", "0"),
    ] {
        let list = |name: &str, from: usize, count: usize| {
            let names: Vec<String> = (from..from + count).map(|i| format!("{name}{i}")).collect();
            format!("{{{}}}", names.join(", "))
        };
        let mut text = String::from(
            ".reg .b32 f<6>, t<4>; mov.b64 {f0, f1}, a; mov.b64 {f2, f3}, b; mov.b64 {f4, f5}, c; mov.b64 {t0, t1}, d;
            xor.b32 t2, t0, f0; xor.b32 t3, t1, f5;",
        );
        text.extend(
            (0..6).map(|i| format!(" and.b32 f{i}, f{i}, {kept}; or.b32 f{i}, f{i}, {set};")),
        );
        if opcode.ends_with("f32") {
            text.extend((0..4).map(|i| {
                format!(" and.b32 t{i}, t{i}, 0x80ff0000; or.b32 t{i}, t{i}, 0x40000000;")
            }));
        }
        let sums = list("t", 0, if opcode.starts_with("m8") { 2 } else { 4 });
        text += &format!(" OP {sums}, {}, {}, {sums};", list("f", 0, a), list("f", 4, b));
        text += " mov.b64 r, {t0, t1}; mov.b64 s, {t2, t3};";
        forms.one(&format!("mma.sync.aligned.{opcode}"), "b64 b64 <- b64 b64 b64 b64", &text);
    }
    let text = "OP {r, s}, {a}, {b}, {c, d};";
    forms.one("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", "T T <- T T T T", text);
}
