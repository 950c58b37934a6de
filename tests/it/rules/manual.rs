//! `docs/rules.md` ends with what the rules say of themselves. `UPDATE_DOCS=1` rewrites that part.

use pipeline::rules::RULES;

const HEADING: &str = "## The rules\n";

#[test]
fn the_page_lists_every_rule_as_it_is() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let entries = RULES.iter().map(|rule| {
        format!("\n### {}\n\n{}\n\n- **Test:** {}\n- **Fix:** {}\n", rule.code, rule.reason, rule.test, rule.fix)
    });
    let wanted = [page.split_once(HEADING).unwrap().0, HEADING, &entries.collect::<Vec<_>>().concat()].concat();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &wanted).unwrap();
    } else {
        assert!(page == wanted, "docs/rules.md is out of date: run this test with UPDATE_DOCS=1");
    }
}
