//! Model back ends: which model answers an agent, one exchange with it, and what that may cost.

mod answer;
mod budget;
mod chat;
mod endpoint;
mod exchange;
mod failure;
pub mod handoff;
mod limits;
mod login;
mod models;
mod prices;
mod recording;
mod responses;
mod schema;
mod settings;
mod spec;
mod variables;

pub use answer::parse_answer;
pub use budget::{Budget, Spent};
pub use exchange::{Ending, Reply, Request, Usage};
pub use limits::Limits;
pub use models::{Models, diagnose};
pub use prices::Price;
pub use recording::{Answer, Recording};
pub use schema::strict_schema;
pub use settings::{EndpointSettings, Programs, ResponseFormat, Settings};
pub use spec::{Login, Spec};
pub use variables::Variables;
