//! The limits and the arithmetic of requirements.

#![no_main]
#![allow(dead_code, reason = "the modules are the product's, of which this uses a part")]

#[path = "../../src/requirements/expression.rs"]
mod expression;
#[path = "../../src/requirements/limit.rs"]
mod limit;
#[path = "../../src/circuit/quantity.rs"]
pub(crate) mod quantity;
mod circuit {
    pub(crate) use super::quantity;
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(limit) = limit::Limit::parse(text) {
        // A limit has a bound, and something that keeps it.
        assert!(limit.centre().is_finite() && limit.admits(limit.centre()), "{text:?} is {limit:?}");
        let _ = limit.to_string();
    }
    if let Ok(value) = expression::Expression::parse(text).and_then(|parsed| parsed.evaluate(|_| Some(2.0))) {
        assert!(value.is_finite(), "{text:?}");
    }
});
