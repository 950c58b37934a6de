//! The s-expression reader, its writers and its patches.

#![no_main]
#![allow(dead_code, reason = "the modules are the product's, of which this uses a part")]

#[path = "../../src/geometry.rs"]
mod geometry;
#[path = "../../src/kicad/sexpr.rs"]
mod sexpr;

use sexpr::{MAX_DEPTH, Node, Patch, Quoted};

fn descendants<'s, 'a>(node: &'s Node<'a>) -> Vec<&'s Node<'a>> {
    node.items().iter().flat_map(|item| [item].into_iter().chain(descendants(item))).collect()
}

/// The brackets and words of a node in order, less those of `skipped`.
fn tokens<'a>(node: &Node<'a>, skipped: Option<&Node>) -> Vec<&'a str> {
    match node.is_list() {
        _ if skipped.is_some_and(|skipped| skipped.span() == node.span()) => Vec::new(),
        true => {
            ["("].into_iter().chain(node.items().iter().flat_map(|item| tokens(item, skipped))).chain([")"]).collect()
        }
        false => vec![node.source()],
    }
}

fn reads_as(text: &str, wanted: Vec<&str>) {
    assert_eq!(sexpr::parse(text).map(|root| tokens(&root, None)), Ok(wanted), "{text:?}");
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let quoted = format!("(a {})", Quoted(text));
    assert_eq!(sexpr::parse(&quoted).unwrap().text(0).unwrap(), text.replace('\0', ""));
    let deep = "(".repeat(MAX_DEPTH + 1) + text;
    assert_eq!(sexpr::parse(&deep).unwrap_err().reason, "brackets nest too deeply");

    let Ok(root) = sexpr::parse(text) else { return };
    let nodes = descendants(&root);
    let mut same = Patch::new(text);
    for node in &nodes {
        assert_eq!(&text[node.span()], node.source());
        let _ = (node.as_text(), node.point(), node.flag("a"), node.property("a"));
        same.replace(node, node.source());
    }
    assert_eq!(same.apply(), text);
    reads_as(&sexpr::pretty(&root, 0), tokens(&root, None));
    // These two kinds of word are read by what stands before them, which a removal changes.
    let is_placed =
        nodes.iter().any(|node| node.source().starts_with('#') || node.source().starts_with("filter_ratio"));
    for node in nodes.into_iter().take(if is_placed { 0 } else { 8 }) {
        let mut patch = Patch::new(text);
        patch.remove(node);
        reads_as(&patch.apply(), tokens(&root, Some(node)));
    }
});
