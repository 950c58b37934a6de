//! SKiDL's interface, read from the sources that the image has installed.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use ruff_python_ast::{Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::{Passage, Topic};

/// Scripts never name these classes, but parts, pins and nets have their methods.
const INHERITED: [&str; 3] = ["PinMixin", "SkidlBaseObject", "NetPinList"];
/// The special methods that scripts use, as they write them.
const OPERATORS: [(&str, &str); 7] = [
    ("__init__", "()"),
    ("__call__", " called: copy"),
    ("__getitem__", "[]"),
    ("__iadd__", " += connect"),
    ("__and__", " & series"),
    ("__or__", " | parallel"),
    ("__mul__", " * copies"),
];

/// One passage for each documented class, method and function that `from skidl import *` leads to.
pub fn passages(sources: &BTreeMap<String, String>) -> Vec<Passage> {
    let modules = sources.iter().filter(|(path, _)| !path.contains('/'));
    let parsed = modules
        .filter_map(|(path, text)| Some((path, text, ruff_python_parser::parse_module(text).ok()?)))
        .collect_vec();
    let package = parsed.iter().filter(|(path, ..)| *path == "__init__.py").flat_map(|(.., module)| module.suite());
    let imported = package.filter_map(Stmt::as_import_from_stmt).flat_map(|import| &import.names);
    let public: BTreeSet<&str> = imported.map(|alias| alias.name.as_str()).chain(INHERITED).collect();

    let mut passages = Vec::new();
    for (_, text, module) in &parsed {
        for statement in module.suite() {
            match statement {
                Stmt::FunctionDef(function) if public.contains(function.name.as_str()) => {
                    passages.extend(passage(function.name.to_string(), signature(function, text), &function.body));
                }
                Stmt::ClassDef(class) if public.contains(class.name.as_str()) => {
                    passages.extend(passage(class.name.to_string(), format!("class {}", class.name), &class.body));
                    for method in class.body.iter().filter_map(Stmt::as_function_def_stmt) {
                        let title = match OPERATORS.iter().find(|(name, _)| *name == method.name.as_str()) {
                            Some((_, written)) => format!("{}{written}", class.name),
                            None if method.name.starts_with('_') => continue,
                            None => format!("{}.{}", class.name, method.name),
                        };
                        passages.extend(passage(title, signature(method, text), &method.body));
                    }
                }
                _ => {}
            }
        }
    }
    // A property's setter repeats its getter.
    passages.into_iter().unique_by(|passage| passage.title.clone()).collect()
}

fn signature(function: &StmtFunctionDef, source: &str) -> String {
    format!("def {}{}", function.name, source[function.parameters.range()].split_whitespace().join(" "))
}

fn passage(title: String, signature: String, body: &[Stmt]) -> Option<Passage> {
    let docstring = body.first()?.as_expr_stmt()?.value.as_string_literal_expr()?.value.to_str();
    let lines = docstring.lines().map(str::trim).filter(|line| !line.is_empty()).join("\n");
    Some(Passage { topic: Topic::Api, title, text: format!("{signature}\n{lines}") })
}
