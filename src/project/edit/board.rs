//! Carries a changed schematic over to the project's board.

use std::collections::BTreeMap;

use super::Target;
use super::sheet::parse;
use crate::Result;
use crate::assets::Assets;
use crate::board::{self, Change, Layout};
use crate::circuit::Circuit;
use crate::kicad::cli::Netlist;
use crate::kicad::library::Library;
use crate::kicad::sexpr::Node;
use crate::progress::Progress;
use crate::project::Project;
use crate::sandbox::Sandbox;
use crate::schematic::Link;

fn links(netlist: &str) -> Result<BTreeMap<String, Link>> {
    let export = parse(netlist)?;
    let text = |node: &Node, head: &str| node.value(head).unwrap_or_default().into_owned();
    let mut links = BTreeMap::new();
    for part in export.children("components").flat_map(|list| list.children("comp")) {
        let sheet = |head| part.child("sheetpath").map(|path| text(path, head)).unwrap_or_default();
        let file = part.children("property").find(|property| text(property, "name") == "Sheetfile");
        let fields = part.children("fields").flat_map(|list| list.children("field"));
        let fields = fields.map(|field| (text(field, "name"), field.text(1).unwrap_or_default().into_owned()));
        let link = Link {
            path: sheet("tstamps") + &text(part, "tstamps"),
            sheet_name: sheet("names"),
            sheet_file: file.map(|file| text(file, "value")).unwrap_or_default(),
            fields: fields.filter(|(name, _)| name != "Footprint").collect(),
            nets: BTreeMap::new(),
        };
        links.insert(text(part, "ref"), link);
    }
    for net in export.children("nets").flat_map(|list| list.children("net")) {
        for node in net.children("node") {
            links.entry(text(node, "ref")).or_default().nets.insert(text(node, "pin"), text(net, "name"));
        }
    }
    Ok(links)
}

/// `project` has the changed sheets already, and `netlist` is KiCad's of those. Empty if there is no board.
pub async fn update_board(
    sandbox: &Sandbox,
    project: &Project,
    (before, target, netlist): (&Circuit, &Target, &Netlist),
    library: &Library,
    (settings, assets, progress): (&board::Settings, &Assets, &Progress),
) -> Result<Layout> {
    let Some((path, old)) = project.board().zip(project.read_board()?) else { return Ok(Layout::default()) };
    let mut circuit = netlist.circuit.clone();
    // A footprint that the change does not name stays, though the board may have it from another library.
    for part in &mut circuit.parts {
        if before.part(&part.reference).is_some_and(|was| was.footprint == part.footprint)
            && let Some(own) = old.footprints.iter().find(|own| own.reference == part.reference)
        {
            part.footprint.clone_from(&own.id);
        }
    }
    let (links, touched) = (links(&netlist.text)?, target.touched(before));
    let change = Change {
        files: &project.files,
        board: &path,
        circuit: &circuit,
        library,
        links: &links,
        touched: &touched,
        stop_at: None,
    };
    board::update(sandbox, change, settings, assets, progress).await
}
