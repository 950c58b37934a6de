//! Layout, on real footprints and judged by KiCad.

mod crowded;
mod finished;
mod intent;
mod placement;
mod rebuild;
mod rules;
mod update;

use pipeline::assets::Assets;
use pipeline::board::{self, Inputs, Intent, Layout, Settings, Step};
use pipeline::circuit::{Circuit, Severity};
use pipeline::files::Files;
use pipeline::geometry::{Nm, Rect};
use pipeline::kicad::board::{Board, Footprint};
use pipeline::kicad::cli::{self, DrcOptions};
use pipeline::kicad::library::Library;
use pipeline::progress::Progress;
use pipeline::schematic::{self, Drawing};
use tokio::sync::OnceCell;

use crate::catalog::catalog;
use crate::support;

const BOARD: &str = "test.kicad_pcb";
const PROJECT: &str = "test.kicad_pro";

/// A regulator with a light: small enough to lay out many times.
const SUPPLY: &str = r#"from skidl import *
vin, v3, gnd = Net("+5V"), Net("+3V3"), Net("GND")
def passive(kind, value):
    library = {"R": "Resistor", "C": "Capacitor"}[kind]
    return Part("Device", kind, value=value, footprint=f"{library}_SMD:{kind}_0603_1608Metric")
def header(label):
    return Part("Connector_Generic", "Conn_01x02", value=label, footprint="Connector_PinHeader_2.54mm:PinHeader_1x02_P2.54mm_Vertical")
inlet, outlet = header("SOURCE"), header("SENSOR")
inlet[1, 2] += vin, gnd
outlet[1, 2] += v3, gnd
ldo = Part("Regulator_Linear", "MCP1700x-330xxTT", footprint="Package_TO_SOT_SMD:SOT-23")
ldo["VI", "VO", "GND"] += vin, v3, gnd
vin & passive("C", "1u") & gnd
v3 & passive("C", "2u2") & gnd
v3 & passive("R", "1k") & Part("Device", "LED", footprint="LED_SMD:LED_0603_1608Metric")["A", "K"] & gnd
"#;

struct Design {
    circuit: Circuit,
    library: Library,
    drawing: Drawing,
    intent: Intent,
    previous: Files,
    settings: Settings,
    stop_at: Option<Step>,
}

impl Design {
    async fn of(source: &str) -> Self {
        let circuit = support::circuit_of(source).await;
        let library = catalog().await.library_for(&circuit).unwrap();
        let options = schematic::Options { name: "test".into(), ..Default::default() };
        let drawing = schematic::draft(&circuit, &library, &options).unwrap();
        let settings = Settings { time_limit: 3600, ..Settings::default() };
        Self {
            circuit,
            library,
            drawing,
            intent: Intent::default(),
            previous: Files::default(),
            settings,
            stop_at: None,
        }
    }

    fn with(self, intent: serde_json::Value) -> Self {
        Self { intent: serde_json::from_value(intent).unwrap(), ..self }
    }

    async fn try_layout(&self) -> pipeline::Result<Layout> {
        let Self { circuit, library, drawing, intent, previous, settings, stop_at } = self;
        let inputs = Inputs { name: "test", circuit, library, drawing, intent, previous, stop_at: *stop_at };
        board::layout(&support::sandbox(), inputs, settings, &Assets::default(), &Progress::default()).await
    }

    /// The layout, which must have no error, and no warning from KiCad.
    async fn finished(&self) -> (Layout, Board) {
        let layout = self.try_layout().await.unwrap();
        let faults = layout.findings.iter().filter(|finding| finding.is_error() || finding.code.starts_with("drc-"));
        assert_eq!(faults.map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
        let board = Board::parse(layout.files.text(BOARD).unwrap()).unwrap();
        (layout, board)
    }

    /// What KiCad finds in the files as they are saved, with no refill, leaving out sockets' outlines that hang over the edge.
    async fn violations(&self, layout: &Layout) -> Vec<String> {
        let mut files = self.drawing.files.clone();
        files.extend(layout.files.clone());
        let report = cli::drc(&support::sandbox(), &files, BOARD, DrcOptions { parity: true, ..DrcOptions::default() })
            .await
            .unwrap();
        let overhangs = |found: &cli::Violation| {
            found.kind == "silk_edge_clearance" && found.refs.iter().any(|reference| reference.starts_with('J'))
        };
        report
            .violations
            .iter()
            .filter(|found| !overhangs(found))
            .map(|found| found.finding("drc").to_string())
            .collect()
    }
}

/// The board of [`SUPPLY`] with nothing asked of it.
async fn compact_board() -> (Layout, Board) {
    static SHARED: OnceCell<(Layout, Board)> = OnceCell::const_new();
    SHARED.get_or_init(async || Design::of(SUPPLY).await.finished().await).await.clone()
}

fn codes(layout: &Layout, severity: Severity) -> Vec<&str> {
    layout.findings.iter().filter(|finding| finding.severity == severity).map(|finding| &*finding.code).collect()
}

/// The footprint with this reference or value.
fn part<'a>(board: &'a Board, name: &str) -> &'a Footprint {
    board
        .footprints
        .iter()
        .find(|own| own.reference == name || own.value == name)
        .unwrap_or_else(|| panic!("no {name}"))
}

/// From `area` to the left, right, top and bottom edges, in millimetres; negative where it hangs over.
fn margins(board: &Board, area: Rect) -> [f64; 4] {
    let bounds = board.bounds().unwrap();
    [area.min.x - bounds.min.x, bounds.max.x - area.max.x, area.min.y - bounds.min.y, bounds.max.y - area.max.y]
        .map(Nm::mm)
}

/// The least gap between the pads that two footprints have on `net`.
fn gap(a: &Footprint, b: &Footprint, net: &str) -> f64 {
    let shapes = |own: &Footprint| {
        own.pads.iter().filter(|pad| pad.net == net).flat_map(|pad| pad.shapes.clone()).collect::<Vec<_>>()
    };
    let theirs = shapes(b);
    shapes(a).iter().flat_map(|own| theirs.iter().map(|other| own.gap(other))).min().unwrap().mm()
}
