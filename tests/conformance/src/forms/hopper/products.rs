//! `wgmma`, and Hopper's shapes of `mma.sync`.

use super::{Forms, OWN, SHARED_BYTES};

/// A shape and types, the bits of each random word that are kept, and those that are then set.
type Kind = (&'static str, &'static str, &'static str);

// These are cut down until no sum rounds, as for `mma.sync`. FP8's do round, and the emulator follows them.
const F16: Kind = ("k16.f32.f16.f16", "0x87c087c0", "0x38003800");
const KINDS: [Kind; 9] = [
    F16,
    ("k16.f32.bf16.bf16", "0x80f880f8", "0x3f003f00"),
    ("k8.f32.tf32.tf32", "0x80f81fff", "0x3f000000"),
    ("k32.s32.s8.s8", "-1", "0"),
    ("k32.s32.u8.u8", "-1", "0"),
    ("k32.f32.e4m3.e4m3", "0xf7f7f7f7", "0"),
    ("k32.f32.e4m3.e4m3", "0xbfbfbfbf", "0"),
    ("k32.f32.e4m3.e4m3", "0x8f8f8f8f", "0"),
    ("k32.f32.e5m2.e4m3", "0xbbbbbbbb", "0"),
];

const SWIZZLES: [&str; 4] =
    ["no swizzle", "a swizzle of 128", "a swizzle of 64", "a swizzle of 32"];

pub fn add(forms: &mut Forms) {
    for kind in KINDS {
        let options = match &kind.0[..7] {
            "k16.f32" => ", 1, 1, 0, 0",
            "k32.s32" => "",
            _ => ", 1, 1",
        };
        product(
            forms,
            &format!("of {}", kind.1),
            kind,
            (8, 1),
            &format!("left, right, 1{options}"),
        );
        let options = options.replace("0, 0", "0");
        product(
            forms,
            &format!("of {} in registers", kind.1),
            kind,
            (16, 1),
            &format!("{{f0, f1, f2, f3}}, right, 1{options}"),
        );
    }
    for (swizzle, name) in (0..).zip(SWIZZLES) {
        for transposes in ["0, 0", "1, 0", "0, 1"] {
            let operands = format!("left, right, 1, 1, 1, {transposes}");
            product(
                forms,
                &format!("with {name}, transposing {transposes}"),
                F16,
                (128, swizzle),
                &operands,
            );
        }
    }
    for (name, columns, operands) in [
        ("overwriting", 40, "left, right, 0, 1, 1, 0, 0"),
        ("adding if asked", 256, "left, right, adds, 1, 1, 0, 0"),
        ("negating A", 8, "left, right, 1, -1, 1, 0, 0"),
        ("negating both", 8, "left, right, 1, -1, -1, 0, 0"),
        ("of registers and a transpose", 64, "{f0, f1, f2, f3}, right, 1, 1, 1, 1"),
    ] {
        product(forms, name, F16, (columns, 1), operands);
    }

    for (depth, a, b) in
        [(4, "a, b", "c"), (8, "a, b, c, d", "b, a"), (16, "a, b, c, d, d, a, c, b", "c, d, a, b")]
    {
        let text = format!(
            ".reg .f64 e, f; OP {{r, e, f, s}}, {{{a}}}, {{{b}}}, {{d, c, b, a}}; add.rn.f64 r, r, e; add.rn.f64 s, s, f;"
        );
        forms.one(
            &format!("mma.sync.aligned.m16n8k{depth}.row.col.f64.f64.f64.f64"),
            "T T <- T T T T",
            &text,
        );
    }
}

/// Two `wgmma`s on random tiles. With 8 columns the results are the accumulators, and otherwise a hash of them.
fn product(
    forms: &mut Forms,
    name: &str,
    (shape, kept, set): Kind,
    (columns, swizzle): (usize, u64),
    operands: &str,
) {
    let draw = |to: &str, kept: &str, set: &str| {
        format!(
            "mad.lo.u32 seed, seed, 1664525, 1013904223; shr.u32 {to}, seed, 15; xor.b32 {to}, {to}, seed;
            and.b32 {to}, {to}, {kept}; or.b32 {to}, {to}, {set};"
        )
    };
    let count = columns / 2;
    let mut text = format!(
        ".reg .b32 seed, turn, f<4>, t<{count}>; .reg .b64 left, right; .reg .pred adds;
        mad.lo.u32 seed, me, 0x9e3779b9, a; {OWN} mov.u32 turn, 0;
        fill: {} st.shared.v4.b32 [w], {{f0, f1, f2, f3}};
        add.u32 w, w, 2048; add.u32 turn, turn, 2048; setp.lt.u32 p, turn, {SHARED_BYTES}; @p bra fill;
        and.b32 w, me, 256; setp.ne.u32 adds, w, 0;",
        String::from_iter((0..4).map(|i| draw(&format!("f{i}"), kept, set)))
    );
    let (kept, set) = match &shape[4..7] {
        "s32" => ("-1", "0"),
        _ if shape.ends_with("e4m3") => ("0x83ffffff", "0x3c000000"),
        _ => ("0x80ff0000", "0x40000000"),
    };
    text.extend((0..count).map(|i| draw(&format!("t{i}"), kept, set)));

    // The leading offset is 2048 bytes, and the stride 1024. The second starts 32 bytes on, if that is in its row.
    let descriptor = swizzle << 62 | 64 << 32 | 128 << 16;
    let deeper = if operands.contains("0, 0") && matches!(swizzle, 1 | 2) { 2 } else { 64 };
    let sums = Vec::from_iter((0..count).map(|i| format!("t{i}"))).join(", ");
    text += &format!(
        "mov.u32 w, tiles; bfe.u32 w, w, 4, 14; cvt.u64.u32 right, w; or.b64 right, right, {descriptor:#x}; add.u64 left, right, 256;
        fence.proxy.async.shared::cta; bar.sync 0; wgmma.fence.sync.aligned; OP {{{sums}}}, {operands};
        add.u64 left, left, {deeper}; add.u64 right, right, {deeper}; OP {{{sums}}}, {operands};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.b64 r, {{t0, t1}}; mov.b64 s, {{t2, t3}};"
    );
    text.extend(
        (4..count).map(|i| format!("cvt.u64.u32 y, t{i}; mad.lo.u64 s, s, 0x100000001b3, y;")),
    );
    forms.one(
        &format!("{name}: wgmma.mma_async.sync.aligned.m64n{columns}{shape}"),
        "b64 b64 <- b32",
        &text,
    );
}
