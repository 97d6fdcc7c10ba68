//! Where a GPU has atomics, and where it has none.

use emulator::{Launch, Memory, Module};

/// Runs `body`, which has five bytes of shared memory and a word of the stack.
fn run(body: &str) -> Result<(), String> {
    let ptx = format!(
        ".version 7.0\n.target sm_80\n.address_size 64
        .visible .entry update() {{
            .shared .align 4 .b8 bytes[5]; .local .u32 own; .reg .b32 old; .reg .b64 at;
            st.shared.u8 [bytes+4], 1; st.local.u32 [own], 1;
            {body}
        }}"
    );
    let module = Module::load(&Memory::new(true), 0, &ptx).map_err(|error| error.to_string())?;
    let outcome = module.kernel("update").unwrap().launch(&Launch::new([1; 3], [1; 3], &[]));
    outcome.map(drop).map_err(|error| error.to_string())
}

#[test]
fn the_stack_has_none() {
    let refusal = run("atom.local.cas.b32 old, [own], 1, 2;").unwrap_err();
    assert!(refusal.contains("only global and shared memory have atomics"), "{refusal}");
    let fault = run("cvta.local.u64 at, own; atom.add.u32 old, [at], 1;").unwrap_err();
    assert!(fault.contains("the wrong state space"), "{fault}");
}

#[test]
fn the_word_around_a_last_byte_may_be_exchanged() {
    assert_eq!(run("atom.shared.cas.b32 old, [bytes+4], 1, 2;"), Ok(()));
    for past in ["atom.shared.cas.b32 old, [bytes+8], 1, 2;", "ld.shared.u32 old, [bytes+4];"] {
        assert!(run(past).unwrap_err().contains("out-of-bounds"), "{past}");
    }
}
