//! Gives a crate the attributes that it needs on the GPU, unless it has them: twice is an error.

use proc_macro2::{TokenStream, TokenTree};
use std::{fs, path::Path};

/// What `#[kernel]` and `asm!` need.
const FEATURES: &[&str] = &["abi_ptx", "asm_experimental_arch"];

/// rustc's flags for the crate whose root is in `file`.
pub fn flags(file: &Path, wants_no_std: bool) -> Vec<String> {
    // If it cannot be read, rustc will say why.
    let source = fs::read_to_string(file).unwrap_or_default();
    missing(&source, wants_no_std).into_iter().map(|it| format!("-Zcrate-attr={it}")).collect()
}

fn missing(source: &str, wants_no_std: bool) -> Vec<String> {
    let tokens: Vec<_> = source.parse::<TokenStream>().unwrap_or_default().into_iter().collect();
    let mut present = Vec::new();
    for attribute in tokens.chunks(3) {
        let [TokenTree::Punct(_), TokenTree::Punct(_), TokenTree::Group(body)] = attribute else {
            break;
        };
        collect(&body.stream().into_iter().collect::<Vec<_>>(), "all()", &mut present);
    }
    let features = FEATURES.iter().map(|name| format!("feature({name})"));
    // rustc evaluates the conditions: ours holds exactly where none of the crate's own does.
    let unless_present = |wanted: String| {
        let own = present.iter().filter(|(attribute, _)| *attribute == wanted);
        let conditions: Vec<&str> = own.map(|(_, condition)| condition.as_str()).collect();
        format!("cfg_attr(not(any({})), {wanted})", conditions.join(", "))
    };
    features.chain(wants_no_std.then(|| "no_std".into())).map(unless_present).collect()
}

/// Adds what an attribute sets, each with the `cfg` condition under which it does.
fn collect(attribute: &[TokenTree], condition: &str, found: &mut Vec<(String, String)>) {
    let text = |tokens: &[TokenTree]| tokens.iter().cloned().collect::<TokenStream>().to_string();
    let [name, TokenTree::Group(list)] = attribute else {
        return found.push((text(attribute), condition.into()));
    };
    let list: Vec<_> = list.stream().into_iter().collect();
    let mut items =
        list.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ','));
    if name.to_string() == "cfg_attr" {
        let both = format!("all({condition}, {})", text(items.next().unwrap_or_default()));
        items.for_each(|item| collect(item, &both, found));
    } else {
        found.extend(items.map(|item| (format!("{name}({})", text(item)), condition.into())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attribute_is_added_only_where_the_crate_lacks_it() {
        let source = r#"//! Says #![feature(abi_ptx)].
            // #![no_std]
            #![cfg_attr(gpu, no_std, cfg_attr(nightly, feature(test, asm_experimental_arch)))]
            #[inline] fn f() {}"#;
        let expected = [
            "cfg_attr(not(any()), feature(abi_ptx))",
            "cfg_attr(not(any(all(all(all(), gpu), nightly))), feature(asm_experimental_arch))",
            "cfg_attr(not(any(all(all(), gpu))), no_std)",
        ];
        assert_eq!(missing(source, true), expected);
    }
}
