//! UUIDs derived from names, so that equal designs give equal files and a board finds its symbols.

use uuid::Uuid;

/// The UUID of whatever `parts` name, such as `["symbol", "U1", "1"]`.
pub fn derive(parts: &[&str]) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, parts.join("\0").as_bytes())
}
