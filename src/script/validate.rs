//! What can be said about a script without running it.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Pattern, Stmt};
use ruff_text_size::{Ranged, TextSize};

use super::selection::check_part;
use super::{FILE_NAME, Selected};
use crate::circuit::Finding;

pub const MAX_BYTES: usize = 512 << 10;
/// Python itself stops at 200 brackets.
const MAX_BRACKETS: usize = 200;
const MAX_DEPTH: usize = 2000;
/// Room to drop the deepest tree that fits in [`MAX_BYTES`]; only what is used is ever mapped.
const STACK: usize = 256 << 20;

/// What `from skidl import *` brings, and Python's built-in names. A test holds both to the image.
const SKIDL_NAMES: &str = include_str!("skidl-names.txt");
const PYTHON_NAMES: &str = include_str!("python-names.txt");

/// Users run `design.py` outside the container too, so a generated one may only compute and wire.
const HARMLESS_MODULES: [&str; 13] = [
    "skidl",
    "__future__",
    "collections",
    "dataclasses",
    "decimal",
    "enum",
    "fractions",
    "functools",
    "itertools",
    "math",
    "re",
    "string",
    "typing",
];
const FORBIDDEN_NAMES: [&str; 12] = [
    "open",
    "exec",
    "eval",
    "compile",
    "__import__",
    "__builtins__",
    "input",
    "breakpoint",
    "globals",
    "vars",
    "scripts",
    "netlist_to_skidl",
];
const FORBIDDEN_ATTRIBUTES: [&str; 6] = ["os", "sys", "subprocess", "builtins", "shutil", "urllib"];

/// Checks syntax and names. With a `selection` the script is a generated one, and its imports,
/// parts and footprints are checked too.
pub fn validate(source: &str, selection: Option<&[Selected]>) -> Vec<Finding> {
    let depths = source.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(b"([{".contains(&byte))).saturating_sub(b")]}".contains(&byte).into());
        Some(*depth)
    });
    if source.len() > MAX_BYTES || depths.max().unwrap_or_default() > MAX_BRACKETS {
        let message =
            format!("the script is past the limit of {} KiB or {MAX_BRACKETS} nested brackets", MAX_BYTES >> 10);
        return vec![Finding::error("script-too-large", message).file(FILE_NAME)];
    }
    let checked = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || check(source, selection));
        thread.ok()?.join().ok()
    });
    checked.unwrap_or_else(|| vec![Finding::error("syntax-error", "the script could not be parsed").file(FILE_NAME)])
}

fn check(source: &str, selection: Option<&[Selected]>) -> Vec<Finding> {
    let place = |(at, finding): (TextSize, Finding)| {
        finding
            .file(FILE_NAME)
            .line(source.as_bytes()[..at.to_usize()].iter().filter(|&&byte| byte == b'\n').count() as u32 + 1)
    };
    let module = match ruff_python_parser::parse_module(source) {
        Ok(module) => module,
        Err(fault) => {
            return vec![place((fault.location.start(), Finding::error("syntax-error", fault.error.to_string())))];
        }
    };
    let mut script = Script { generated: selection.is_some(), ..Script::default() };
    script.visit_body(module.suite());
    script.check_names();
    selection.inspect(|selection| script.check_parts(selection));
    script.findings.sort();
    let mut told = HashSet::new();
    script
        .findings
        .into_iter()
        .filter(|(_, finding)| told.insert(finding.message.clone()))
        .take(100)
        .map(place)
        .collect()
}

/// What one walk over the tree gathers. Scopes are not told apart, so a name bound anywhere counts.
#[derive(Default)]
struct Script<'a> {
    generated: bool,
    depth: usize,
    /// How often each name is bound.
    bound: HashMap<&'a str, usize>,
    strings: HashMap<&'a str, &'a str>,
    read: Vec<&'a ast::ExprName>,
    calls: Vec<&'a ast::ExprCall>,
    /// The modules of `from ... import *`.
    starred: Vec<&'a str>,
    findings: Vec<(TextSize, Finding)>,
}

fn has(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}

fn suggesting<'a>(finding: Finding, wrong: &str, names: impl Iterator<Item = &'a str>) -> Finding {
    let scored =
        names.map(|name| (strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &wrong.to_lowercase()), name));
    match scored.filter(|(score, _)| *score >= 0.55).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1))) {
        Some((_, name)) => finding.fix(format!("did you mean {name}?")),
        None => finding,
    }
    .subject(wrong)
}

impl<'a> Script<'a> {
    fn bind(&mut self, name: &'a str) {
        *self.bound.entry(name).or_default() += 1;
    }

    fn import(&mut self, module: &str, at: TextSize) {
        if self.generated && !HARMLESS_MODULES.contains(&module.split('.').next().unwrap_or_default()) {
            let finding = Finding::error("import-not-allowed", format!("the script imports {module}")).subject(module);
            self.findings.push((at, finding.fix(format!("import only from {}", HARMLESS_MODULES.join(", ")))));
        }
    }

    fn forbid(&mut self, name: &str, at: TextSize) {
        let finding = Finding::error("name-not-allowed", format!("the script uses {name}")).subject(name);
        self.findings.push((at, finding.fix("a script only makes parts and connects them")));
    }

    fn skidl_name(&mut self, name: &str, at: TextSize) {
        if !name.starts_with("__") && !has(SKIDL_NAMES, name) {
            let finding = Finding::error("unknown-name", format!("the module skidl has no {name}"));
            self.findings.push((at, suggesting(finding, name, SKIDL_NAMES.split_whitespace())));
        }
    }

    fn check_names(&mut self) {
        let all_of_skidl = self.starred.contains(&"skidl");
        let dynamic = self.read.iter().any(|name| ["globals", "exec", "setattr"].contains(&name.id.as_str()));
        let decidable = !dynamic && self.starred.iter().all(|module| *module == "skidl");
        let mut seen = HashSet::new();
        for read in std::mem::take(&mut self.read) {
            let name = read.id.as_str();
            if self.bound.contains_key(name) || !seen.insert(name) {
                continue;
            }
            if self.generated && FORBIDDEN_NAMES.contains(&name) {
                self.forbid(name, read.start());
            } else if decidable
                && !has(PYTHON_NAMES, name)
                && !(all_of_skidl && has(SKIDL_NAMES, name))
                && self.findings.len() < 100
            {
                let finding = Finding::error("unknown-name", format!("{name} is not defined"));
                let finding = if has(SKIDL_NAMES, name) {
                    finding.subject(name).fix("start the script with `from skidl import *`")
                } else {
                    suggesting(finding, name, self.bound.keys().copied().chain(SKIDL_NAMES.split_whitespace()))
                };
                self.findings.push((read.start(), finding));
            }
        }
    }

    /// A string literal, or a name that is only ever bound to one.
    fn text(&self, expression: &'a Expr) -> Option<&'a str> {
        match expression {
            Expr::StringLiteral(literal) => Some(literal.value.to_str()),
            Expr::Name(name) if self.bound.get(name.id.as_str()) == Some(&1) => {
                self.strings.get(name.id.as_str()).copied()
            }
            _ => None,
        }
    }

    fn check_parts(&mut self, selection: &[Selected]) {
        for call in std::mem::take(&mut self.calls) {
            let argument = |name, position| self.text(call.arguments.find_argument_value(name, position)?);
            let (Some(library), Some(name)) = (argument("lib", 0), argument("name", 1)) else { continue };
            let footprint = call.arguments.find_keyword("footprint").and_then(|keyword| self.text(&keyword.value));
            let symbol = format!("{}:{name}", library.trim_end_matches(".kicad_sym"));
            self.findings.extend(check_part(&symbol, footprint, selection).map(|finding| (call.start(), finding)));
        }
    }
}

impl<'a> Visitor<'a> for Script<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.bind(&function.name),
            Stmt::ClassDef(class) => self.bind(&class.name),
            Stmt::Import(import) => {
                for alias in &import.names {
                    self.import(&alias.name, alias.start());
                    self.bind(alias.asname.as_deref().or(alias.name.split('.').next()).unwrap_or_default());
                }
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_deref().unwrap_or(".");
                self.import(module, import.start());
                for alias in &import.names {
                    match alias.name.as_str() {
                        "*" => self.starred.push(module),
                        name if self.generated && FORBIDDEN_ATTRIBUTES.contains(&name) => {
                            self.forbid(name, alias.start())
                        }
                        name if module == "skidl" => self.skidl_name(name, alias.start()),
                        _ => {}
                    }
                    self.bind(alias.asname.as_ref().unwrap_or(&alias.name));
                }
            }
            Stmt::Assign(assignment) => {
                if let ([Expr::Name(name)], Expr::StringLiteral(literal)) =
                    (&assignment.targets[..], &*assignment.value)
                {
                    self.strings.insert(&name.id, literal.value.to_str());
                }
            }
            // `gnd += pin` needs `gnd` to exist already, so it reads the name and binds nothing new.
            Stmt::AugAssign(assignment) => {
                if let Expr::Name(name) = &*assignment.target {
                    self.read.push(name);
                    self.strings.remove(name.id.as_str());
                    return self.visit_expr(&assignment.value);
                }
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if self.depth == MAX_DEPTH {
            let finding = Finding::error("script-too-large", format!("an expression nests more than {MAX_DEPTH} deep"));
            return self.findings.push((expression.start(), finding));
        }
        match expression {
            Expr::Name(name) if name.ctx.is_store() => self.bind(&name.id),
            Expr::Name(name) => self.read.push(name),
            Expr::Attribute(attribute) => {
                let name = attribute.attr.as_str();
                let reaches_out = FORBIDDEN_ATTRIBUTES.contains(&name)
                    || name.starts_with("__") && !["__name__", "__init__"].contains(&name);
                if self.generated && reaches_out {
                    self.forbid(name, attribute.start());
                } else if attribute.ctx.is_load()
                    && attribute.value.as_name_expr().is_some_and(|module| module.id == "skidl")
                {
                    self.skidl_name(name, attribute.start());
                }
            }
            Expr::Call(call) => {
                let called = call.func.as_name_expr().map(|name| name.id.as_str());
                let called = called.or(call.func.as_attribute_expr().map(|attribute| attribute.attr.as_str()));
                self.calls.extend(matches!(called, Some("Part" | "PartTmplt")).then_some(call));
            }
            _ => {}
        }
        self.depth += 1;
        visitor::walk_expr(self, expression);
        self.depth -= 1;
    }

    fn visit_parameter(&mut self, parameter: &'a ast::Parameter) {
        self.bind(&parameter.name);
        visitor::walk_parameter(self, parameter);
    }

    fn visit_type_param(&mut self, parameter: &'a ast::TypeParam) {
        self.bind(parameter.name());
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        clause.name.iter().for_each(|name| self.bind(name));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(capture) => &capture.name,
            Pattern::MatchStar(capture) => &capture.name,
            Pattern::MatchMapping(mapping) => &mapping.rest,
            _ => &None,
        };
        captured.iter().for_each(|name| self.bind(name));
        visitor::walk_pattern(self, pattern);
    }
}
