//! S-expressions at the edges that `fuzz/` explores.

use pipeline::kicad::sexpr::{self, Patch};

#[test]
fn a_removal_joins_no_words_and_extends_no_comment() {
    for (text, left) in [("(a (b)c)", "(a c)"), ("(a\n# note\n(b))", "(a\n# note\n)"), ("(a\n\t(b)\n)", "(a\n)")] {
        let (root, mut patch) = (sexpr::parse(text).unwrap(), Patch::new(text));
        patch.remove(root.child("b").unwrap());
        assert_eq!(patch.apply(), left);
    }
}

#[test]
fn the_setting_that_lacks_its_bracket_can_be_laid_out_and_read_again() {
    let laid_out = sexpr::pretty(&sexpr::parse("(teardrops (curved_edges no)filter_ratio 0.9) (a))").unwrap(), 0);
    assert_eq!(sexpr::parse(&laid_out).unwrap().items().len(), 4);
}

#[test]
fn deep_nesting_is_refused_where_it_starts() {
    let refusal = sexpr::parse(&"(\n".repeat(1 << 20)).unwrap_err();
    assert_eq!((refusal.line, refusal.reason), (sexpr::MAX_DEPTH + 1, "brackets nest too deeply"));
}
