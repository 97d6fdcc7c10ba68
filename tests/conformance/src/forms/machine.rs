//! The instructions that involve memory, other threads or the flow of control.

use super::Forms;

pub const DECLARATIONS: &str = "
.shared .align 16 .b8 shared_cells[2048];
.extern .shared .align 16 .b8 dynamic[];
.const .align 8 .b8 table[16] = {1, 2, 3, 4, 250, 251, 252, 253, 9, 10, 11, 12};
.global .align 8 .u32 words[2][2] = {{5, 6}, {7, -8}};
.global .align 8 .u64 pointers[2] = {generic(words)+4, generic(table)};
.func (.param .b32 sum) triangle(.param .b32 top) {
    .reg .pred p; .reg .b32 n, rest;
    .param .b32 argument; .param .b32 result;
    ld.param.b32 n, [top]; mov.b32 rest, 0;
    setp.eq.u32 p, n, 0; @p bra done;
    sub.u32 rest, n, 1; st.param.b32 [argument], rest;
    call (result), triangle, (argument); ld.param.b32 rest, [result];
    done: add.u32 n, n, rest; st.param.b32 [sum], n; ret;
}
.func (.param .b32 square) squared(.param .b32 side) {
    .reg .b32 n;
    ld.param.b32 n, [side]; mul.lo.u32 n, n, n; st.param.b32 [square], n;
}
";

/// For each state space, its modifier and how to point `z` at 16 bytes of it that are the thread's own.
const SPACES: [(&str, &str); 4] = [
    ("-", "mov.u64 z, cell;"),
    ("global", "cvta.to.global.u64 z, cell;"),
    ("shared", "mov.u64 z, shared_cells; mov.u32 w, %tid.x; mad.wide.u32 z, w, 16, z;"),
    ("local", ".local .align 16 .b8 own[16]; mov.u64 z, own;"),
];

pub fn add(forms: &mut Forms) {
    transfers(forms);
    atomics(forms);
    collectives(forms);
    barriers(forms);
    control(forms);
}

fn dotted(space: &str) -> String {
    if space == "-" { String::new() } else { format!(".{space}") }
}

fn transfers(forms: &mut Forms) {
    for (space, point) in SPACES {
        let at = dotted(space);
        let fill = format!("{point} st{at}.v2.b64 [z], {{a, b}};");
        let whole = format!("ld{at}.v2.b64 {{r, s}}, [z];");
        forms.each(
            "",
            &["ld", space, "b8 u8 s8 u16 s16 u32 s32 b64"],
            "b64 <- b64 b64",
            &format!("{fill} OP r, [z+8];"),
        );
        forms.each(
            "narrow",
            &["ld", space, "s8 u16 s16 s32 f32"],
            "b32 <- b64 b64",
            &format!("{fill} OP r, [z+4];"),
        );
        forms.each(
            "",
            &["ld", space, "v4", "s8 u16 b32"],
            "b32 b32 <- b64 b64",
            &format!("{fill} OP {{w, r, x, s}}, [z];"),
        );
        forms.each(
            "",
            &["st", space, "b8 u16 s32 b64"],
            "b64 b64 <- b64 b64 b64",
            &format!("{fill} OP [z+8], c; {whole}"),
        );
        let text = format!("{fill} OP [z], {{c, d, d, c}}; {whole}");
        forms.each("", &["st", space, "v4", "u8 b16 f32"], "b64 b64 <- b64 b64 b32 b32", &text);
        if space != "-" {
            let text = format!(
                "{fill} OP y, z; ld.b64 r, [y+8]; isspacep{at} p, y; isspacep.shared q, cell;
                cvta.to{at}.u64 y, y; ld{at}.b32 s, [y]; @!p mov.b64 r, 0; @q mov.b32 s, 0;"
            );
            forms.each("", &["cvta", space, "u64"], "b64 b32 <- b64 b64", &text);
        }
    }
    let text = "st.b64 [cell], a; prefetch.L2 [cell]; OP r, [cell+4];";
    forms.each(
        "",
        &["ld", "volatile relaxed.cta acquire.gpu acquire.sys ca cg cs cv L1::no_allocate", "u32"],
        "T <- b64",
        text,
    );
    let text = "OP [cell], a; membar.gl; fence.acq_rel.gpu; ld.u32 r, [cell];";
    forms.each("", &["st", "volatile relaxed.gpu release.cta wb cg cs wt", "u32"], "T <- T", text);
    forms.each("", &["ld.global.nc ldu.global", "u32"], "T <-", "OP r, [words+12];");
    forms.one(
        "constants",
        "b32 s32 <- u32",
        "and.b32 w, a, 12; mov.u64 z, table; cvt.u64.u32 y, w; add.u64 z, z, y;
        ld.const.u32 r, [z]; cvta.const.u64 z, z; ld.s8 s, [z+1];",
    );
    forms.one(
        "addresses in data",
        "b32 b32 <-",
        "ld.global.v2.u64 {y, z}, [pointers]; ld.u32 r, [y+4]; ld.u32 s, [z+4];",
    );
    forms.one("32-bit shared addresses", "b32 b32 <- u32", "mov.u32 w, dynamic; mov.u32 x, %tid.x; mad.lo.u32 w, x, 4, w;
        st.shared.u32 [w], a; bar.sync 0; add.u32 w, w, 8; ld.shared.u32 r, [w+-8]; ld.shared.u32 s, [dynamic+20];");
}

fn atomics(forms: &mut Forms) {
    const UPDATES: &str = "add.u32 add.s32 add.u64 add.f32 add.f64 add.noftz.f16 add.noftz.f16x2 min.u32 min.s32 \
        min.u64 min.s64 max.u32 max.s32 max.u64 max.s64 inc.u32 dec.u32 and.b32 or.b32 xor.b32 and.b64 or.b64 xor.b64";
    for (space, point) in &SPACES[..3] {
        for update in
            UPDATES.split(' ').chain(["exch.b32", "exch.b64", "cas.b16", "cas.b32", "cas.b64"])
        {
            let held = format!(
                "{}{}",
                dotted(space),
                super::register(update.rsplit('.').next().unwrap_or_default())
            );
            let around =
                |middle: &str| format!("{point} st{held} [z], a; {middle} ld{held} s, [z];");
            let swap = if update.starts_with("cas") { ", c" } else { "" };
            forms.each(
                "",
                &["atom", space, update],
                "T T <- T T T",
                &around(&format!("OP r, [z], b{swap};")),
            );
            if UPDATES.contains(update) && *space == "global" {
                forms.each("", &["red", space, update], "T T <- T T", &around("OP [z], b;"));
            }
        }
    }
    let text = "st.u32 [cell], a; OP r, [cell], b; fence.sc.sys; ld.u32 s, [cell];";
    forms.each(
        "",
        &["atom", "relaxed acquire release acq_rel", "cta gpu sys", "add.u32"],
        "T T <- T T",
        text,
    );

    forms.one("a lock within a warp", "u32 <- u32", "mov.u32 x, %tid.x; setp.eq.u32 p, x, 0;
        @p st.shared.v2.u32 [shared_cells], {0, 0}; bar.sync 0;
        take: atom.acquire.cta.shared.cas.b32 w, [shared_cells], 0, 1; setp.ne.u32 p, w, 0; @p bra take;
        ld.shared.u32 x, [shared_cells+4]; add.u32 x, x, a; st.shared.u32 [shared_cells+4], x;
        atom.release.cta.shared.exch.b32 w, [shared_cells], 0; barrier.sync 0; ld.shared.u32 r, [shared_cells+4];");
    forms.one(
        "each block waits for the next",
        "u64 <- u32",
        "mov.u32 w, %ctaid.x; mov.u32 x, %nctaid.x; add.u32 w, w, 1;
        setp.eq.u32 p, w, x; @p bra publish;
        wait: nanosleep.u32 20; ld.acquire.gpu.u64 r, [cell+2048]; setp.eq.u64 p, r, 0; @p bra wait;
        publish: cvt.u64.u32 y, a; add.u64 r, r, y; add.u64 r, r, 1; st.release.gpu.u64 [cell], r;",
    );
}

fn collectives(forms: &mut Forms) {
    const SHUFFLES: &[&str] = &["shfl.sync", "up down bfly idx", "b32"];
    forms.each("", SHUFFLES, "T pred <- count T T", "and.b32 w, c, 0x1f1f; OP r|s, b, a, w, -1;");
    // The lanes with `c` set take part, and the others go their own way.
    let some = |text: &str| format!("vote.sync.ballot.b32 w, c, -1; @!c bra out; {text} out:");
    let signature = "T <- pred b32 pred";
    forms.each(
        "",
        &["vote.sync", "all.pred any.pred uni.pred ballot.b32"],
        signature,
        "OP r, !a, -1;",
    );
    forms.each(
        "some",
        &["vote.sync", "all.pred any.pred uni.pred ballot.b32"],
        signature,
        &some("OP r, a, w;"),
    );
    forms.each("", &["match.any.sync", "b32 b64"], "b32 <- T T pred", &some("OP r, b, w;"));
    forms.each("", &["match.all.sync", "b32 b64"], "b32 pred <- T T pred", &some("OP r|s, b, w;"));
    let reductions = "add.u32 add.s32 min.u32 min.s32 max.u32 max.s32 and.b32 or.b32 xor.b32";
    forms.each("", &["redux.sync", reductions], "T <- T T pred", &some("OP r, a, w;"));
    forms.one(
        "half warps",
        "b32 <- b32",
        "mov.u32 x, %laneid; and.b32 x, x, 16; shl.b32 w, 0xffff, x; redux.sync.add.u32 r, a, w;",
    );
    forms.one(
        "shuffles in two branches",
        "b32 <- b32 b32 pred",
        "@c bra other; shfl.sync.bfly.b32 r, a, 1, 31, -1; bra out;
        other: shfl.sync.bfly.b32 r, b, 1, 31, -1; xor.b32 r, r, 1; out:",
    );
    forms.one("activemask", "b32 <-", "bar.warp.sync -1; activemask.b32 r;");
    forms.one(
        "a vote after some have exited",
        "b32 <- pred b32 pred",
        "@c exit; vote.sync.ballot.b32 r, a, -1;",
    );
}

fn barriers(forms: &mut Forms) {
    let put =
        "mov.u32 x, %tid.x; mov.u32 w, shared_cells; mad.lo.u32 w, x, 4, w; st.shared.u32 [w], a;";
    let get = |flip: u32| {
        format!(
            "xor.b32 x, x, {flip}; mov.u32 w, shared_cells; mad.lo.u32 w, x, 4, w; ld.shared.u32 r, [w];"
        )
    };
    forms.each(
        "",
        &["bar.sync barrier.sync barrier.sync.aligned"],
        "u32 <- u32",
        &format!("{put} OP 3; {}", get(127)),
    );
    forms.each("", &["bar.warp.sync"], "u32 <- u32", &format!("{put} OP -1; {}", get(31)));
    let text = format!("{put} shr.u32 w, x, 6; add.u32 w, w, 1; OP w, 64; {}", get(63));
    forms.each("two warps each", &["bar.sync"], "u32 <- u32", &text);
    let text = format!(
        "{put} setp.lt.u32 p, x, 64; @p bra wait; OP 1, 128; bra out; wait: bar.sync 1, 128; {} out:",
        get(64)
    );
    forms.each("", &["bar.arrive"], "u32 <- u32", &text);
    let text = format!(
        "{put} @c bra other; OP 0; bra out; other: add.u32 s, a, 1; OP 0; out: {}",
        get(127)
    );
    forms.each("in two branches", &["barrier.sync"], "u32 u32 <- u32 u32 pred", &text);
    // The blocks see all true, then a mix, then all false.
    let text = "setp.lt.u32 p, me, 1000; OP r, 0, !p;";
    forms.each("", &["bar barrier", "red", "popc.u32 and.pred or.pred"], "T <-", text);
}

fn control(forms: &mut Forms) {
    for register in [
        "tid.x",
        "tid.y",
        "ntid.x",
        "ntid.z",
        "ctaid.x",
        "ctaid.y",
        "nctaid.x",
        "nctaid.z",
        "laneid",
        "dynamic_smem_size",
    ]
    .into_iter()
    .chain(["lanemask_eq", "lanemask_lt", "lanemask_le", "lanemask_gt", "lanemask_ge"])
    {
        forms.one(&format!("%{register}"), "u32 <-", &format!("mov.u32 r, %{register};"));
    }
    forms.one(
        "%clock64",
        "pred <-",
        "mov.u64 y, %clock64; pmevent 1; mov.u64 z, %clock64; setp.ge.u64 r, z, y;",
    );
    forms.one(
        "guards",
        "u32 u32 <- u32 u32 pred",
        "@c add.u32 r, a, b; @!c sub.u32 s, a, b; setp.ne.u32 p, me, me; @p trap;",
    );
    forms.one("loops of different lengths", "u32 u32 <- u32", "and.b32 w, a, 255;
        step: setp.le.u32 p, w, 1; @p bra out; add.u32 r, r, 1; and.b32 x, w, 1; setp.eq.u32 q, x, 0; @q bra even;
        mad.lo.u32 w, w, 3, 1; max.u32 s, s, w; bra step; even: shr.u32 w, w, 1; bra.uni step; out:");
    forms.one(
        "a jump table",
        "u32 <- u32",
        "rem.u32 w, a, 3; targets: .branchtargets zero, one, two; brx.idx w, targets;
        zero: add.u32 r, r, 1; one: add.u32 r, r, 10; bra out; two: mov.u32 r, a; out:",
    );
    let call = |line: &str| {
        format!(
            ".param .b32 argument; .param .b32 result; and.b32 w, a, 7; st.param.b32 [argument], w; {line} ld.param.b32 r, [result];"
        )
    };
    forms.one("recursion", "u32 <- u32", &call("call.uni (result), triangle, (argument);"));
    let indirect = "shape: .callprototype (.param .b32 _) _ (.param .b32 _); call (result), y, (argument), shape;";
    forms.one(
        "calls through a pointer",
        "u32 <- u32 u32 pred",
        &format!("mov.u64 y, triangle; @c mov.u64 y, squared; {}", call(indirect)),
    );
    forms.one("an early return", "u32 <- u32 u32 pred", "@c ret; mov.u32 r, a;");
}
