mod check;
mod libraries;
mod search;
mod sexpr;
mod symbol;

use pipeline::catalog::Catalog;
use pipeline::progress::Progress;
use tokio::sync::OnceCell;

use crate::support;

pub async fn catalog() -> Catalog {
    static SHARED: OnceCell<Catalog> = OnceCell::const_new();
    let open =
        || async { Catalog::open(&support::settings(), &support::sandbox(), &Progress::default()).await.unwrap() };
    SHARED.get_or_init(open).await.clone()
}
