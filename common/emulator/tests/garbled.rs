//! Whatever the text, loading ends with a module or with an error that has a line.

use emulator::{Kind, Launch, Memory, Module};
use rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const HEADER: &str = ".version 7.0\n.target sm_80\n.address_size 64\n";

const FROM_NVCC: &str = include_str!("../../../tests/conformance/nvcc.ptx");

/// It has no branch and no call, so no change to it can make it run for ever.
const STRAIGHT: &str = "
.const .align 4 .u32 table[2] = {1, 2};
.global .u64 pointer = generic(table);
.entry kernel(.param .u64 out) {
    .shared .align 16 .b8 tile[256]; .local .align 8 .b8 own[16];
    .reg .pred p; .reg .b16 h; .reg .b32 r<4>; .reg .b64 d<4>;
    ld.param.u64 d0, [out]; mov.u32 r0, %tid.x; mul.wide.u32 d1, r0, 4; add.s64 d0, d0, d1;
    mov.u64 d2, tile; add.s64 d2, d2, d1; st.shared.u32 [d2+0], r0; bar.sync 0;
    ld.shared.v2.u32 {r1, r2}, [tile+8]; st.local.v2.b32 [own+8], {r1, r2}; ld.local.u64 d3, [own+8];
    shfl.sync.down.b32 r3|p, r1, 1, 31, -1; @p div.s32 r3, r3, r0; bfe.u32 r3, r3, 1, 9;
    cvt.rz.f16.u32 h, r3; cvt.rni.s32.f16 r3, h; ld.global.u64 d3, [pointer]; ld.u32 r1, [d3+4];
    fma.rm.f32 r1, r1, 0f3F800000, 1.5; atom.global.add.u32 r2, [d0], r1; st.global.u32 [d0+0], r3;
}";

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "{", "}", "(", ")", "[", "]", "<", ">", ";", ",", ":", "|", "@", "!", "-", "+", "=", "\"", "/*", "//",
    "\n", "\0", "é", "_", "0", "-1", "3", "64", "4096", "4294967295", "18446744073709551615", "1e", "0f",
    "1.5", "pred", "b8", "u16", "s64", "f16x2", "f64", "v4", "shared", "const", "local", "param", "wide",
    "to", "cc", "d0", "r0", "p", "h", "tile", "own", "out", "kernel", "%clock",
];

/// Changes a few tokens: each is dropped, or replaced by another from the text or by a piece.
fn garble(text: &str, rng: &mut impl Rng) -> String {
    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_' && c != '%';
    let words = text.split_inclusive(is_boundary).flat_map(|word| {
        let (word, sign) = word.split_at(word.trim_end_matches(is_boundary).len());
        [word, sign]
    });
    let mut tokens: Vec<&str> = words.filter(|token| !token.is_empty()).collect();
    for _ in 0..rng.random_range(1..=3) {
        let at = rng.random_range(0..tokens.len());
        tokens[at] = match rng.random_range(0..5) {
            0 => "",
            1 => tokens[rng.random_range(0..tokens.len())],
            _ => PIECES[rng.random_range(0..PIECES.len())],
        };
    }
    tokens.concat()
}

fn load(memory: &Memory, text: &str) -> Option<Module> {
    let lines = 1..=text.split('\n').count() as u32;
    let has_line =
        |error: emulator::PtxError| assert!(lines.contains(&error.line), "{error} in:\n{text}");
    Module::load(memory, 0, text).map_err(has_line).ok()
}

fn error_of(body: &str) -> String {
    Module::load(&Memory::new(false), 0, &format!("{HEADER}{body}"))
        .err()
        .expect("an error")
        .to_string()
}

#[test]
fn text_that_is_cut_off_inside_a_function_is_an_error() {
    let (memory, text) = (Memory::new(false), format!("{HEADER}{STRAIGHT}"));
    assert!(load(&memory, &text).is_some());
    for end in 0..text.len() {
        let loaded = load(&memory, &text[..end]);
        assert!(loaded.is_none() || !text[..end].contains(".entry"), "{}", &text[..end]);
    }
    (0..FROM_NVCC.len()).step_by(101).for_each(|end| drop(load(&memory, &FROM_NVCC[..end])));
}

#[test]
fn garbled_text_never_panics() {
    let (memory, mut rng) = (Memory::new(false), Xoshiro256PlusPlus::seed_from_u64(1));
    let refused =
        (0..600).filter(|_| load(&memory, &garble(FROM_NVCC, &mut rng)).is_none()).count();
    assert!(refused > 300, "{refused}");
    assert_eq!(
        memory.free_bytes(0),
        emulator::limits::MEMORY_BYTES,
        "a module's variables were not freed"
    );
}

#[test]
fn a_garbled_kernel_that_loads_cannot_harm_the_host() {
    let (text, mut rng) = (format!("{HEADER}{STRAIGHT}"), Xoshiro256PlusPlus::seed_from_u64(2));
    let (mut finished, mut stopped) = (0, 0);
    for round in 0..40_000 {
        let memory = Memory::new(round % 2 == 0);
        let Some(kernel) =
            load(&memory, &garble(&text, &mut rng)).and_then(|it| it.kernel("kernel"))
        else {
            continue;
        };
        let [out, bystander] = [0, 1].map(|_| memory.allocate(0, Kind::Device, 160).unwrap());
        [out, bystander].into_iter().for_each(|buffer| memory.fill(buffer, [9], 160).unwrap());
        match kernel.launch(&Launch::new([1; 3], [40, 1, 1], &[&out.to_le_bytes()])) {
            Ok(_) => finished += 1,
            Err(_) => stopped += 1,
        }
        let mut bytes = [0; 160];
        memory.read(bystander, &mut bytes).unwrap();
        assert_eq!(bytes, [9; 160]);
    }
    assert!(finished > 500 && stopped > 50, "{finished} finished, {stopped} stopped");
}

#[test]
fn extreme_text_is_refused() {
    for (body, message) in [
        (format!(".entry k() {}", "{".repeat(1_000_000)), "PTX line 4: too many nested braces"),
        (format!(".global .u8 x[1] = {}", "{".repeat(1_000_000)), "PTX line 4: expected a name"),
        (".global .u64 x[18446744073709551615][2];".into(), "`x` is too large"),
        (".const .b8 x[65537];".into(), "more than 64 KiB"),
        (".entry k() { .local .b8 x[600000]; }".into(), "`x` passes the limit of 524288 bytes"),
        (".entry k(.param .b8 x[4097]) {}".into(), "`x` passes the limit of 4096 bytes"),
        (".shared .b8 x[40000]; .shared .b8 y[40000]; .entry k() { st.u8 [x], 0; st.u8 [y], 0; }".into(), "`k` has 80000 bytes"),
    ] {
        assert!(error_of(&body).contains(message), "{}", error_of(&body));
    }
}

#[test]
fn a_later_ptx_version_allows_more_parameters() {
    let loads = |bytes: u32| {
        let text = format!("{}.entry k(.param .b8 x[{bytes}]) {{}}", HEADER.replace("7.0", "8.1"));
        load(&Memory::new(false), &text).is_some()
    };
    assert_eq!([loads(32_764), loads(32_765)], [true, false]);
}

#[test]
fn what_the_emulator_lacks_is_named() {
    let kernel = |line: &str| {
        error_of(&format!(
            ".extern .func elsewhere(); .entry k() {{ .reg .b32 r<4>; ret;\n{line} }}"
        ))
    };
    for (line, message) in [
        (
            "tex.1d.v4.f32.s32 {r0, r1, r2, r3}, [r0, {r1}];",
            "PTX line 5: the emulator cannot run `tex.1d.v4.f32.s32`",
        ),
        ("prmt.b32.f4e r0, r1, r2, r3;", "`.f4e` is not supported"),
        ("add.s32 r0, r1, r4;", "`r4` is not defined"),
        ("add.s64 r0, r1, r2;", "`r1` has the wrong type"),
        ("call elsewhere;", "`elsewhere` is not defined"),
    ] {
        assert!(kernel(line).contains(message), "{}", kernel(line));
    }
    let too_new = Module::load(&Memory::new(false), 0, &HEADER.replace("80", "90a")).err().unwrap();
    assert_eq!(
        too_new.to_string(),
        "PTX line 2: expected a target up to the emulator's sm_80, found `sm_90a`"
    );
}
