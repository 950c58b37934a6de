//! A tool is a variant of the answer's schema, so one protocol serves every back end.

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{object, strict_part};
use crate::Result;

type Run<'a> = Box<dyn Fn(Value) -> BoxFuture<'a, Result<String>> + Send + Sync + 'a>;

pub struct Tool<'a> {
    pub(super) name: &'static str,
    arguments: fn() -> Value,
    run: Run<'a>,
}

impl<'a> Tool<'a> {
    /// The doc comment of the struct `A` describes the tool to the model. `run` answers the model's
    /// mistakes in its text; an `Err` stops the run.
    pub fn new<A, F>(name: &'static str, run: impl Fn(A) -> F + Send + Sync + 'a) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<String>> + Send + 'a,
    {
        let run: Run = Box::new(move |arguments| match serde_json::from_value(arguments) {
            Ok(arguments) => Box::pin(run(arguments)),
            Err(cause) => Box::pin(std::future::ready(Ok(format!("The arguments are wrong: {cause}")))),
        });
        Self { name, arguments: || schemars::schema_for!(A).to_value(), run }
    }

    pub(super) fn schema(&self) -> Result<Value, String> {
        let arguments = strict_part((self.arguments)())?;
        let properties = arguments["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, schema)| (name.as_str(), schema.clone()));
        let mut schema =
            object([("tool", json!({"type": "string", "enum": [self.name]}))].into_iter().chain(properties));
        schema["description"] = arguments["description"].as_str().unwrap_or_default().into();
        Ok(schema)
    }

    pub(super) async fn call(&self, mut call: Value) -> Result<String> {
        call.as_object_mut().map(|arguments| arguments.remove("tool"));
        (self.run)(call).await
    }
}
