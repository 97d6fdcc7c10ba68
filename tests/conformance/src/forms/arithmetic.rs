//! The instructions that compute an exact result from their operands alone.

use super::Forms;

const SIGNED: &str = "s16 s32 s64";
const INTEGERS: &str = "u16 u32 u64 s16 s32 s64";
const ALL_INTEGERS: &str = "u8 u16 u32 u64 s8 s16 s32 s64";
const BITS: &str = "b16 b32 b64";
const ROUNDINGS: &str = "rn rz rm rp";
const WHOLE: &str = "rni rzi rmi rpi";
const FLOAT_TESTS: &str = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan";

pub fn add(forms: &mut Forms) {
    integers(forms);
    bit_fields(forms);
    floats(forms);
    comparisons(forms);
    conversions(forms);
}

fn integers(forms: &mut Forms) {
    forms.plain(&["add sub div rem min max mul.lo mul.hi", INTEGERS], "T <- T T");
    forms.plain(&["mad.lo mad.hi sad", INTEGERS], "T <- T T T");
    forms.plain(&["add sub", "sat", "s32"], "T <- T T");
    forms.plain(&["mad.hi.sat mad24.hi.sat", "s32"], "T <- T T T");
    forms.plain(&["mul24", "lo hi", "u32 s32"], "T <- T T");
    forms.plain(&["mad24", "lo hi", "u32 s32"], "T <- T T T");
    for (narrow, wide) in [("u16 s16", "b32"), ("u32 s32", "b64")] {
        forms.plain(&["mul.wide", narrow], &format!("{wide} <- T T"));
        forms.plain(&["mad.wide", narrow], &format!("{wide} <- T T {wide}"));
    }
    forms.plain(&["abs neg", SIGNED], "T <- T");
    forms.plain(&["dp4a dp2a.lo dp2a.hi", "u32 s32", "u32 s32"], "b32 <- b32 b32 b32");

    // Each sets the carry flag from `c` and `d`, uses it, and reports the flag that it leaves.
    for ty in ["u32", "s32", "u64", "s64"] {
        for (first, then, last) in [
            ("add.cc", "addc.cc", "addc"),
            ("sub.cc", "subc.cc", "subc"),
            ("add.cc", "madc.lo.cc", "addc"),
            ("add.cc", "madc.hi.cc", "addc"),
            ("add.cc", "mad.lo.cc", "addc"),
            ("add.cc", "mad.hi.cc", "addc"),
        ] {
            let addend = if then.starts_with("mad") { ", c" } else { "" };
            let text = format!("{first}.{ty} s, c, d; OP r, a, b{addend}; {last}.{ty} s, s, 0;");
            forms.each("", &[then, ty], "T T <- T T T T", &text);
        }
    }
}

fn bit_fields(forms: &mut Forms) {
    forms.plain(&["and or xor", "pred b16 b32 b64"], "T <- T T");
    forms.plain(&["not", "pred b16 b32 b64"], "T <- T");
    forms.plain(&["cnot", BITS], "T <- T");
    forms.plain(&["shl", BITS], "T <- T count");
    forms.plain(&["shr", &format!("{BITS} {INTEGERS}")], "T <- T count");
    forms.plain(&["shf", "l r", "clamp wrap", "b32"], "T <- T T count");
    forms.plain(&["popc clz", "b32 b64"], "u32 <- T");
    forms.plain(&["brev", "b32 b64"], "T <- T");
    forms.plain(&["bfind", "- shiftamt", "u32 u64 s32 s64"], "u32 <- T");
    forms.each("", &["bfe", "u32 u64 s32 s64"], "T <- count count T", "OP r, c, a, b;");
    forms.each("", &["bfi", "b32 b64"], "T <- count count T T", "OP r, c, d, a, b;");
    forms.plain(&["bmsk", "clamp wrap", "b32"], "T <- count count");
    forms.plain(&["szext", "clamp wrap", "u32 s32"], "T <- T count");
    forms.plain(&["prmt.b32"], "T <- T T T");
    for table in ["0x1e", "0x96", "0xe8", "0x35"] {
        forms.each(table, &["lop3.b32"], "T <- T T T", &format!("OP r, a, b, c, {table};"));
    }

    forms.plain(&["mov", "pred b16 u16 b32 u32 s32 f32 b64 u64 s64 f64"], "T <- T");
    forms.each("pack", &["mov.b32"], "T <- b16 b16", "OP r, {a, b};");
    forms.each("pack", &["mov.b64"], "T <- b32 b32", "OP r, {a, b};");
    forms.each("pack four", &["mov.b64"], "T <- b16 b16 b16 b16", "OP r, {a, b, c, d};");
    forms.each("unpack", &["mov.b32"], "b16 b16 <- T", "OP {r, s}, a;");
    forms.each("unpack", &["mov.b64"], "b32 b32 <- T", "OP {r, s}, a;");
    forms.each("unpack four", &["mov.b64"], "b16 b16 <- T", "OP {_, r, _, s}, a;");
    forms.one(
        "integer literals",
        "u32 s64 <- u32",
        "add.u32 r, a, 0x1F; xor.b32 r, r, 017; add.s32 r, r, WARP_SZ; mov.s64 s, -0b101;",
    );
    forms.one(
        "float literals",
        "f32 f64 <- f32",
        "fma.rn.f32 r, a, -1.5e-3, 0f3F800001; mov.f64 s, 0d400921FB54442D18;",
    );
}

fn floats(forms: &mut Forms) {
    for (ty, roundings, options) in [
        ("f32", ROUNDINGS, "- ftz sat ftz.sat"),
        ("f64", ROUNDINGS, "-"),
        ("f16 f16x2", "rn", "- ftz sat"),
    ] {
        forms.plain(&["add sub mul", &format!("- {roundings}"), options, ty], "T <- T T");
        forms.plain(&["fma", roundings, options, ty], "T <- T T T");
    }
    forms.plain(&["fma.rn.relu", "f16 f16x2"], "T <- T T T");
    forms.plain(&["fma.rn", "- relu", "bf16 bf16x2"], "T <- T T T");
    forms.plain(&["mad", ROUNDINGS, "f32 f64"], "T <- T T T");
    forms.plain(&["div", ROUNDINGS, "f32 ftz.f32 f64"], "T <- T T");
    forms.plain(&["rcp sqrt", ROUNDINGS, "f32 ftz.f32 f64"], "T <- T");
    forms.plain(&["abs neg", "f32 ftz.f32 f64 f16 ftz.f16 f16x2 bf16 bf16x2"], "T <- T");
    forms.plain(&["min max", "f32 ftz.f32 NaN.f32 f64 f16 NaN.f16 f16x2 bf16 bf16x2"], "T <- T T");
    forms.plain(&["copysign", "f32 f64"], "T <- T T");
}

fn comparisons(forms: &mut Forms) {
    forms.plain(&["setp", "eq ne", BITS], "pred <- T T");
    forms.plain(&["setp", "eq ne lt le gt ge", INTEGERS], "pred <- T T");
    forms.plain(&["setp", "lo ls hi hs", "u32"], "pred <- T T");
    forms.plain(&["setp", FLOAT_TESTS, "f16 f32 ftz.f32 f64"], "pred <- T T");
    forms.each("", &["setp", FLOAT_TESTS, "f16x2"], "pred pred <- T T", "OP r|s, a, b;");
    forms.each(
        "",
        &["setp.lt", "and or xor", "s32 f32"],
        "pred pred <- T T pred",
        "OP r|s, a, b, !c;",
    );
    forms.plain(&["set", "eq lt ge", "u32 s32 f32", "u16 s32 u64 f32 f64"], "U <- T T");
    forms.plain(&["set", "gtu le", "f16.f16 u32.f16 f16x2.f16x2 u32.f16x2"], "U <- T T");
    forms.plain(&["set.gt.and", "u32", "f32"], "U <- T T pred");
    forms.plain(&["selp", "b16 u16 b32 u32 s32 f32 b64 u64 s64 f64"], "T <- T T pred");
    forms.each("", &["slct", "u32.s32 f32.f32 ftz.u64.f32"], "U <- T U U", "OP r, b, c, a;");
    forms.plain(
        &["testp", "finite infinite number notanumber normal subnormal", "f32 f64"],
        "pred <- T",
    );
}

fn conversions(forms: &mut Forms) {
    const SIGNATURE: &str = "U <- T";
    forms.plain(&["cvt", ALL_INTEGERS, ALL_INTEGERS], SIGNATURE);
    forms.plain(
        &[
            "cvt.sat",
            "u8.s8 s8.u8 u8.s32 s8.s32 u16.u64 s16.u32 u32.s32 s32.u32 s32.s64 u64.s16 s64.u64",
        ],
        SIGNATURE,
    );
    forms.each("into a wider register", &["cvt", "s8 u8 s16 u16", "u32"], "b64 <- T", "OP r, a;");
    forms.plain(&["cvt", WHOLE, ALL_INTEGERS, "f16 f32 f64"], SIGNATURE);
    forms.plain(&["cvt", WHOLE, "ftz", "s32 u64", "f32"], SIGNATURE);
    forms.plain(&["cvt", ROUNDINGS, "f16 f32 f64", ALL_INTEGERS], SIGNATURE);
    forms.plain(
        &[
            "cvt",
            ROUNDINGS,
            "f32.f64 ftz.f32.f64 sat.f32.f64 f16.f32 ftz.f16.f32 f16.f64 sat.f32.s32",
        ],
        SIGNATURE,
    );
    forms.plain(&["cvt", WHOLE, "f16.f16 f32.f32 ftz.f32.f32 f64.f64"], SIGNATURE);
    forms.plain(
        &[
            "cvt",
            "f32.f16 f64.f16 f32.bf16 f64.f32 ftz.f64.f32 ftz.f32.f32 sat.f32.f32 sat.f64.f64",
        ],
        SIGNATURE,
    );
    forms.plain(&["cvt", "rn rz", "bf16 relu.bf16 relu.f16", "f32"], SIGNATURE);
    forms.plain(&["cvt", "rn rz", "- relu", "f16x2 bf16x2", "f32"], "U <- T T");
}
