//! The schematic and the board as KiCad draws them. The record keeps the last set, so an unchanged design waits for none.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::files::{self, Files};
use crate::kicad::cli::{self, Side};
use crate::session::Session;
use crate::{Result, fab};

const KEPT: &str = "pictures.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Pictures {
    /// A hash of what they were drawn from.
    key: String,
    sheets: Vec<Picture>,
    board: Vec<Picture>,
    /// Whether a file that should have a picture has none.
    incomplete: bool,
}

#[derive(Serialize, Deserialize)]
struct Picture {
    title: String,
    /// An SVG file. The page shows it as an image, in which nothing can run.
    base64: String,
}

impl Picture {
    fn new(title: &str, svg: impl AsRef<[u8]>) -> Self {
        Self { title: title.to_owned(), base64: STANDARD.encode(svg) }
    }
}

/// A picture that cannot be made is left out, since the page matters most when things have gone wrong.
pub async fn of(session: &Session, published: &Files, name: &str, may_draw: bool) -> Pictures {
    let drawn = published.iter().filter(|(path, _)| path.contains(".kicad_") && !path.starts_with("libs/"));
    let project = Files(drawn.map(|(path, content)| (path.to_owned(), content.to_vec())).collect());
    let hashes: Vec<_> = project.iter().map(|(path, content)| (path, files::hash(content))).collect();
    let key = files::hash(json!([session.image_id().ok(), hashes]).to_string());
    if project.0.is_empty() {
        return Pictures::default();
    }
    let path = session.record.path(KEPT);
    let kept = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice::<Pictures>(&json).ok());
    // The page takes `base64` unescaped, and anyone may have edited the file.
    let is_plain = |picture: &Picture| STANDARD.decode(&picture.base64).is_ok();
    if let Some(kept) = kept.filter(|kept| kept.key == key && kept.sheets.iter().chain(&kept.board).all(is_plain)) {
        return kept;
    }
    let missing = Pictures { incomplete: true, ..Pictures::default() };
    if !may_draw {
        return missing;
    }
    session.services.progress.detail("drawing the report's pictures");
    let pictures = Pictures { key, ..draw(session, &project, published, name).await.unwrap_or(missing) };
    if !pictures.incomplete {
        let _ = files::write_atomic(&path, json!(pictures).to_string().as_bytes());
    }
    pictures
}

async fn draw(session: &Session, project: &Files, published: &Files, name: &str) -> Result<Pictures> {
    let sandbox = session.sandbox().await?;
    let (root, board) = (format!("{name}.kicad_sch"), format!("{name}.kicad_pcb"));
    let sheets = async {
        project.get(&root)?;
        Some(cli::schematic_svg(sandbox, project, &root).await)
    };
    let side = async |title: &str, side: Side| {
        project.get(&board)?;
        if let Some(svg) = published.get(&fab::picture_path(name, side)) {
            return Some(Ok(Picture::new(title, svg)));
        }
        Some(cli::board_svg(sandbox, project, &board, side).await.map(|svg| Picture::new(title, svg)))
    };
    let (sheets, front, back) = tokio::join!(sheets, side("Front", Side::Front), side("Back", Side::Back));
    let incomplete = matches!(sheets, Some(Err(_))) || [&front, &back].iter().any(|side| matches!(side, Some(Err(_))));
    let sheets = sheets.and_then(Result::ok).unwrap_or_default();
    // KiCad calls the root's picture `NAME.svg` and a sub-sheet's `NAME-SHEET.svg`.
    let prefix = format!("{name}-");
    let mut sheets: Vec<_> = sheets.iter().map(|(file, svg)| (file.trim_end_matches(".svg"), svg)).collect();
    sheets.sort_by_key(|(stem, _)| *stem != name);
    Ok(Pictures {
        key: String::new(),
        sheets: sheets
            .iter()
            .map(|(stem, svg)| Picture::new(stem.strip_prefix(&prefix).unwrap_or(stem), svg))
            .collect(),
        board: [front, back].into_iter().flatten().flatten().collect(),
        incomplete,
    })
}
