//! Which targets have an instruction. A module may use only what its own `.target` has.

/// The first target that has this form, of those that the emulator runs. None is older than `sm_75`.
pub fn first_with(opcode: &str) -> u32 {
    let (name, modifiers) = opcode.split_once('.').unwrap_or((opcode, ""));
    let has = |words: &[&str]| modifiers.split('.').any(|modifier| words.contains(&modifier));
    let (is_brain, is_half) = (has(&["bf16", "bf16x2"]), has(&["f16", "f16x2"]));
    match name {
        "add" | "sub" | "mul" | "ex2" | "tanh" | "set" | "setp" | "atom" | "red" if is_brain => 90,
        "mapa" | "getctarank" | "elect" | "griddepcontrol" | "stmatrix" => 90,
        "mbarrier" if has(&["try_wait", "expect_tx"]) => 90,
        "mma" if has(&["f64"]) && !has(&["m8n8k4"]) => 90,
        _ if has(&["cluster", "shared::cluster", "bulk", "async"]) && name != "cp"
            || has(&["bulk"]) =>
        {
            90
        }
        "min" | "max" if has(&["xorsign"]) => 86,
        "min" | "max" if is_half || has(&["NaN"]) => 80,
        "cvt" if is_brain && !has(&["f32"]) => 90,
        "cvt" if has(&["f16x2"]) => 80,
        "mma" if has(&["f64", "m16n8k16", "m16n8k32"]) => 80,
        "cp" | "redux" | "mbarrier" => 80,
        _ if is_brain || has(&["tf32", "relu", "L2::256B", "L2::cache_hint"]) => 80,
        _ => 0,
    }
}

/// Whether only `sm_90a` has an instruction.
pub fn is_hoppers(name: &str) -> bool {
    matches!(name, "wgmma" | "setmaxnreg")
}
