//! Suggests a known name for a mistyped one.

/// The one of the `known` names that `typed` is a slip for, or is short for by `abbreviates(typed, name)`,
/// if there is one. Letter case, dashes and underscores do not count.
pub fn nearest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
    abbreviates: fn(&str, &str) -> bool,
) -> Option<&'a str> {
    let key = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let typed = key(typed);
    let distance = |name: &'a str| {
        let known = key(name);
        let (edits, len) = (strsim::osa_distance(&typed, &known), typed.len().min(known.len()));
        let is_slip = edits < len && edits <= (len / 4).max(1);
        (is_slip || abbreviates(&typed, &known)).then_some((edits, name))
    };
    known.into_iter().filter_map(distance).min_by_key(|&(edits, _)| edits).map(|(_, name)| name)
}
