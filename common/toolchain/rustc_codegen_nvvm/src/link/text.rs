//! Edits the PTX that LLVM has written.

/// Replaces each line for which `edit` gives another, but leaves inline assembly as it is.
pub fn edit_generated(ptx: &str, edit: impl Fn(&str) -> Option<String>) -> String {
    let mut edited = String::with_capacity(ptx.len());
    let mut is_handwritten = false;
    for line in ptx.split_inclusive('\n') {
        match line.trim() {
            "// begin inline asm" => is_handwritten = true,
            "// end inline asm" => is_handwritten = false,
            _ => {}
        }
        let replacement = if is_handwritten { None } else { edit(line) };
        edited.push_str(replacement.as_deref().unwrap_or(line));
    }
    edited
}

/// Adds whole lines after the module's header.
pub fn insert_at_top(ptx: &str, lines: &str) -> String {
    const LAST_OF_HEADER: &str = ".address_size 64\n";
    ptx.replacen(LAST_OF_HEADER, &format!("{LAST_OF_HEADER}{lines}"), 1)
}
