//! The one transform from a JSON Schema, ours or a user's, to the strict form that OpenAI demands and
//! llama.cpp can turn into a grammar.

use itertools::Itertools;
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

const MAX_PROPERTIES: usize = 5000;
const MAX_LEVELS: usize = 10;
const MAX_ENUM_VALUES: usize = 1000;
const MAX_NAME_LETTERS: usize = 120_000;
/// References can multiply a small schema without adding a property or a level.
const MAX_STEPS: usize = 50_000;
const MAX_DEPTH: usize = 64;

const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "minLength",
    "maxLength",
];
const FORMATS: [&str; 4] = ["date", "time", "date-time", "uuid"];
const UNSUPPORTED: [&str; 7] =
    ["not", "if", "contains", "dependentRequired", "dependentSchemas", "dependencies", "$dynamicRef"];

/// Inlines references, turns `oneOf` into `anyOf`, makes every property required and forbids others.
/// A property that may be left out must allow `null`, as an `Option` does. The error names the place.
pub fn strict_schema(schema: Value) -> Result<Value, String> {
    let mut walk = Walk { root: &schema, open: Vec::new(), steps: 0, properties: 0, enum_values: 0, letters: 0 };
    let strict = walk.convert(&schema, &Place::default())?;
    if strict["type"] != "object" {
        return Err("the top level must be one object; put alternatives or a list in a property".into());
    }
    for (count, limit, what) in [
        (walk.properties, MAX_PROPERTIES, "properties"),
        (walk.enum_values, MAX_ENUM_VALUES, "enum values"),
        (walk.letters, MAX_NAME_LETTERS, "characters in names and enum values"),
    ] {
        if count > limit {
            return Err(format!("the schema has {count} {what}, and the limit is {limit}"));
        }
    }
    jsonschema::validator_for(&strict).map_err(|cause| format!("not a valid JSON Schema: {cause}"))?;
    Ok(strict)
}

#[derive(Clone, Default)]
struct Place {
    path: String,
    /// Objects around this place.
    levels: usize,
    /// Schemas of any kind around it.
    depth: usize,
}

impl Place {
    fn inside(&self, step: &str, levels: usize) -> Self {
        Self { path: format!("{}{step}", self.path), levels: self.levels + levels, depth: self.depth + 1 }
    }

    fn fault(&self, reason: impl std::fmt::Display) -> String {
        format!("{} {reason}", self.path.strip_prefix('.').map_or("the top level".into(), |path| format!("`{path}`")))
    }
}

struct Walk<'a> {
    root: &'a Value,
    /// The references that are being inlined.
    open: Vec<String>,
    steps: usize,
    properties: usize,
    enum_values: usize,
    letters: usize,
}

impl Walk<'_> {
    fn convert(&mut self, schema: &Value, place: &Place) -> Result<Value, String> {
        let open = self.open.len();
        let mut schema = self.inline(schema, place)?;
        if let Some(keyword) = UNSUPPORTED.iter().find(|keyword| schema.contains_key(**keyword)) {
            return Err(place.fault(format!("uses `{keyword}`, which strict mode lacks")));
        }
        let description = schema.shift_remove("description");
        let mut strict = match (schema.shift_remove("oneOf"), schema.shift_remove("anyOf")) {
            (Some(_), Some(_)) => return Err(place.fault("has both `oneOf` and `anyOf`; keep one")),
            (Some(branches), None) | (None, Some(branches)) => self.alternatives(&branches, &schema, place)?,
            (None, None) => self.single(&schema, place)?,
        };
        let descriptions = description.iter().chain(strict.get("description")).filter_map(Value::as_str).join("\n");
        if !descriptions.is_empty() {
            strict.shift_insert(0, "description".into(), descriptions.into());
        }
        self.open.truncate(open);
        Ok(strict.into())
    }

    /// `schema` with what its `$ref` and `allOf` name merged in.
    fn inline(&mut self, schema: &Value, place: &Place) -> Result<Object, String> {
        self.steps += 1;
        if self.steps > MAX_STEPS || place.depth > MAX_DEPTH {
            return Err(place.fault("is too large or too deep once its references are inlined"));
        }
        let mut schema = schema.as_object().cloned().ok_or_else(|| place.fault("may be anything; give it a type"))?;
        schema.retain(|keyword, _| !["$defs", "definitions"].contains(&keyword.as_str()));
        let mut parts = schema.shift_remove("allOf").and_then(|parts| parts.as_array().cloned()).unwrap_or_default();
        if let Some(reference) = schema.shift_remove("$ref") {
            let pointer = reference.as_str().and_then(|reference| reference.strip_prefix('#'));
            let (pointer, target) = pointer
                .and_then(|pointer| Some((pointer, self.root.pointer(pointer)?)))
                .ok_or_else(|| place.fault(format!("refers to {reference}, which is not in this schema")))?;
            if pointer.is_empty() || self.open.iter().any(|open| open == pointer) {
                return Err(place.fault(format!("is recursive through {reference}; use a flat list with names")));
            }
            self.open.push(pointer.to_owned());
            parts.push(target.clone());
        }
        for part in parts {
            merge(&mut schema, self.inline(&part, &place.inside("", 0))?);
        }
        Ok(schema)
    }

    /// `shared` is what stands beside the alternatives and so holds for each.
    fn alternatives(&mut self, branches: &Value, shared: &Object, place: &Place) -> Result<Object, String> {
        let branches = branches.as_array().filter(|branches| !branches.is_empty());
        let mut strict = Vec::new();
        for branch in branches.ok_or_else(|| place.fault("needs a list of alternatives"))? {
            let mut whole = branch.as_object().cloned().unwrap_or_default();
            merge(&mut whole, shared.clone());
            strict.push(self.convert(&whole.into(), &place.inside("", 0))?);
        }
        let is_words = |branch: &Value| branch["type"] == "string" && branch["enum"].is_array();
        Ok(if strict.iter().all(is_words) {
            one_enum(&strict)
        } else {
            Object::from_iter([("anyOf".into(), strict.into())])
        })
    }

    fn single(&mut self, schema: &Object, place: &Place) -> Result<Object, String> {
        let values = schema.get("const").map(|value| json!([value])).or_else(|| schema.get("enum").cloned());
        let kind = schema.get("type").cloned().or_else(|| implied_type(schema, values.as_ref()));
        let kind = kind.ok_or_else(|| place.fault("may be anything; give it a type"))?;
        let is = |name: &str| kind == name || kind.as_array().is_some_and(|kinds| kinds.contains(&name.into()));
        let mut strict = Object::from_iter([("type".into(), kind.clone())]);
        if let Some(values) = values {
            let listed = values.as_array().map_or(&[][..], Vec::as_slice);
            self.enum_values += listed.len();
            self.letters += listed.iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
            strict.insert("enum".into(), values);
        }
        if is("object") {
            let properties = self.properties(schema, place)?;
            let required = properties.keys().cloned().collect();
            strict.insert("properties".into(), properties.into());
            strict.insert("required".into(), required);
            strict.insert("additionalProperties".into(), false.into());
        }
        if is("array") {
            let items = schema.get("items").unwrap_or(&Value::Null);
            if schema.contains_key("prefixItems") || items.is_array() {
                return Err(place.fault("is a tuple; use an object with named properties"));
            }
            strict.insert("items".into(), self.convert(items, &place.inside("[]", 0))?);
        }
        if let Some(pattern) = schema.get("pattern") {
            if !pattern.as_str().is_some_and(|pattern| pattern.starts_with('^') && pattern.ends_with('$')) {
                return Err(place.fault("has a pattern that does not start with ^ and end with $"));
            }
            strict.insert("pattern".into(), pattern.clone());
        }
        let is_kept = |(keyword, value): &(&String, &Value)| {
            BOUNDS.contains(&keyword.as_str())
                || (*keyword == "format" && FORMATS.iter().any(|format| *value == format))
        };
        strict.extend(schema.iter().filter(is_kept).map(|(keyword, value)| (keyword.clone(), value.clone())));
        Ok(strict)
    }

    fn properties(&mut self, schema: &Object, place: &Place) -> Result<Object, String> {
        let (named, others) = (schema.get("properties").and_then(Value::as_object), schema.get("additionalProperties"));
        if schema.contains_key("patternProperties")
            || others.is_some_and(|others| others.is_object() || (named.is_none() && *others == true))
        {
            return Err(place.fault("is a map; use a list of objects that each hold a name and a value"));
        }
        if place.levels >= MAX_LEVELS {
            return Err(place.fault(format!("is nested deeper than {MAX_LEVELS} objects")));
        }
        let mut strict = Object::new();
        for (name, property) in named.into_iter().flatten() {
            self.properties += 1;
            self.letters += name.len();
            strict.insert(name.clone(), self.convert(property, &place.inside(&format!(".{name}"), 1))?);
        }
        Ok(strict)
    }
}

/// What `schema` says wins, and its properties come first: a variant's tag must lead, because models
/// answer in the schema's order.
fn merge(schema: &mut Object, other: Object) {
    for (keyword, value) in other {
        match (schema.get_mut(&keyword), value) {
            (Some(Value::Object(ours)), Value::Object(theirs)) if keyword == "properties" => {
                theirs.into_iter().for_each(|(name, property)| _ = ours.entry(name).or_insert(property));
            }
            (Some(Value::String(ours)), Value::String(theirs)) if keyword == "description" && *ours != theirs => {
                *ours = format!("{ours}\n{theirs}");
            }
            (Some(_), _) => {}
            (None, value) => _ = schema.insert(keyword, value),
        }
    }
}

/// Documented unit variants arrive as one alternative each; one `enum` says the same in fewer tokens.
fn one_enum(branches: &[Value]) -> Object {
    let words = |branch: &Value| branch["enum"].as_array().cloned().unwrap_or_default();
    let meaning =
        |branch: &Value| Some(format!("{}: {}", words(branch).iter().join(", "), branch["description"].as_str()?));
    let meanings = branches.iter().filter_map(meaning).join("\n");
    let description = (!meanings.is_empty()).then(|| ("description".into(), meanings.into()));
    let rest = [("type".into(), "string".into()), ("enum".into(), branches.iter().flat_map(words).collect())];
    description.into_iter().chain(rest).collect()
}

fn implied_type(schema: &Object, values: Option<&Value>) -> Option<Value> {
    if schema.contains_key("properties") {
        return Some("object".into());
    }
    let kind = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    match values?.as_array()?.iter().map(kind).unique().collect_vec().as_slice() {
        [] => None,
        [only] => Some((*only).into()),
        several => Some(several.into()),
    }
}
