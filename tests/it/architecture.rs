use std::path::Path;

use petgraph::graphmap::DiGraphMap;
use regex::Regex;

#[test]
fn imports_point_one_way() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = Regex::new(r"crate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut uses = Vec::new();
    for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let top = file.path().strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs").to_owned();
        for found in import.captures_iter(&std::fs::read_to_string(file.path()).unwrap()) {
            let names = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
            uses.extend(names.map(|name| (module.clone(), name.trim().split("::").next().unwrap().to_owned())));
        }
    }
    let graph: DiGraphMap<&str, ()> = uses.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
    assert!(graph.contains_edge("cli", "run"));
    let cycles: Vec<_> = petgraph::algo::tarjan_scc(&graph).into_iter().filter(|group| group.len() > 1).collect();
    assert_eq!(cycles, Vec::<Vec<&str>>::new());
}
