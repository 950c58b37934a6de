//! Named, typed ports. A port's type is read off the JSON schema of the stage's Rust type.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

/// Values by port name.
pub type Ports = BTreeMap<String, Arc<Value>>;

#[derive(Debug, Clone, Default)]
pub struct Signature {
    pub inputs: BTreeMap<String, Port>,
    pub outputs: BTreeMap<String, Port>,
    pub needs_model: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Port {
    /// `Circuit`, `[Finding]` for a list, or [`Port::ANY`].
    pub type_name: String,
    /// As an input: takes only what has passed a gate. As an output: has.
    pub verified: bool,
    /// An input that the stage can do without.
    pub optional: bool,
}

impl Port {
    pub const ANY: &str = "any";

    pub fn new(type_name: &str) -> Self {
        Self { type_name: type_name.to_owned(), verified: false, optional: false }
    }

    pub(super) fn accepts(&self, source: &Port) -> bool {
        (self.type_name == Self::ANY || self.type_name == source.type_name) && (source.verified || !self.verified)
    }

    pub(super) fn is_joined(&self) -> bool {
        self.type_name.starts_with('[') || self.type_name == "Files"
    }
}

impl std::fmt::Display for Port {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.verified { write!(out, "Verified<{}>", self.type_name) } else { out.write_str(&self.type_name) }
    }
}

/// One port for each property of an object's schema.
pub fn ports_of(schema: &Value) -> BTreeMap<String, Port> {
    let required =
        |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|each| each == name));
    let port = |name: &str, property: &Value| {
        let property = without_null(property);
        let inner = property.get("x-verified");
        Port { type_name: type_name(inner.unwrap_or(property)), verified: inner.is_some(), optional: !required(name) }
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(|(name, property)| (name.clone(), port(name, property))).collect()
}

fn without_null(schema: &Value) -> &Value {
    schema["anyOf"]
        .as_array()
        .and_then(|options| options.iter().find(|option| option["type"] != "null"))
        .unwrap_or(schema)
}

fn type_name(schema: &Value) -> String {
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()).or(schema["title"].as_str()) {
        return name.to_owned();
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("array") => format!("[{}]", type_name(&schema["items"])),
        plain => plain.unwrap_or(Port::ANY).to_owned(),
    }
}

/// A value that has passed its gate. It has no constructor: it only arrives through a port, and loading
/// refuses a graph that binds such a port to anything but the output of a loop or a check.
#[derive(Debug, Clone, Deserialize)]
#[serde(transparent)]
pub struct Verified<T>(T);

impl<T> std::ops::Deref for Verified<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: JsonSchema> JsonSchema for Verified<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Verified{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-verified": generator.subschema_for::<T>()})
    }
}
