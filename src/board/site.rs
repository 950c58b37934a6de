//! The area that parts may take: the brief's outline, or what an existing board leaves free.

use itertools::Itertools;

use super::piece::Piece;
use super::place::plane::{Area, Mm2, mm2};
use super::place::problem::Site;
use super::place::terrain::{Raster, Terrain};
use super::{Edge, Intent, Outline, blank, mouth};
use crate::Result;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::shape::encloses;
use crate::kicad::board::{Board, Layers, Shape};
use crate::kicad::sexpr::{Node, Patch};

pub fn within(outline: Outline, smallest: Mm2) -> Site {
    let most = mm2(outline.width_mm as f32, if outline.round { outline.width_mm } else { outline.height_mm } as f32);
    let terrain = outline.round.then(|| {
        let (mut outside, empty) = (Raster::new(most), Raster::new(most).summed());
        outside.cover(Area::between(Mm2::default(), most), |at| {
            (at - most * 0.5).dot(at - most * 0.5) > most.x * most.x / 4.0
        });
        let outside = outside.summed();
        Terrain { barred: [outside.clone(), outside], tracks: [empty.clone(), empty] }
    });
    let least = if outline.exact || outline.round { most } else { mm2(smallest.x.min(most.x), smallest.y.min(most.y)) };
    Site { least, most, abreast: 0, spare: 0.0, terrain }
}

/// The site, and where its corner is. A board with no outline yet offers the surroundings of its parts.
pub fn of_board(board: &Board) -> (Site, Mm2) {
    let around_parts =
        || Rect::around(board.pads().map(|(_, pad)| pad.at)).unwrap_or_default().grown(Nm::from_mm(25.0));
    let bounds = Area::from(board.bounds().unwrap_or_else(around_parts));
    let (origin, size) = (mm2(bounds.left, bounds.top), bounds.size());
    let cover = |raster: &mut Raster, shape: &Shape| {
        raster.cover(Area::from(shape.bounds()).moved(origin * -1.0), |at| shape.contains((at + origin).point()));
    };
    let mut outside = Raster::new(size);
    let edges = board.edges().collect_vec();
    for band in (0..=size.y as u32).filter(|_| !edges.is_empty()) {
        let strip = Area::between(mm2(0.0, band as f32), mm2(size.x, band as f32 + 1.0));
        let reach = strip.moved(origin).grown(3.0);
        let near =
            edges.iter().copied().filter(|&(a, b)| Area::between(a.into(), b.into()).meets(&reach)).collect_vec();
        outside.cover(strip, |at| !encloses(near.iter().copied(), (at + origin).point()));
    }
    let sides = [(Layers::FRONT, "F.SilkS"), (Layers::BACK, "B.SilkS")];
    let barred = sides.map(|(side, _)| {
        let mut raster = outside.clone();
        let rules = board
            .all_zones()
            .filter(|zone| zone.layers.meets(side) && zone.keepout.is_some_and(|rule| rule.footprints || rule.pads));
        let drawn = board
            .graphics
            .iter()
            .filter(|graphic| (graphic.copper | graphic.mask).meets(side))
            .flat_map(|graphic| &graphic.shapes);
        rules.map(|zone| &zone.outline).chain(drawn).for_each(|shape| cover(&mut raster, shape));
        raster.summed()
    });
    let tracks = sides.map(|(side, silk)| {
        let mut raster = Raster::new(size);
        let tracks = board.tracks.iter().filter(|track| track.layer.meets(side));
        let tracks =
            tracks.flat_map(|track| track.lines().map(|(start, end)| Shape::line(start, end, track.width * 2)));
        let vias =
            board.vias.iter().filter(|via| via.layers.meets(side)).map(|via| Shape::disc(via.at, via.diameter / 2));
        let printed = board
            .all_graphics()
            .filter(|graphic| graphic.layer == silk)
            .flat_map(|graphic| graphic.shapes.iter().cloned());
        tracks.chain(vias).chain(printed).for_each(|shape| cover(&mut raster, &shape));
        raster.summed()
    });
    (Site { least: size, most: size, abreast: 0, spare: 0.0, terrain: Some(Terrain { barred, tracks }) }, origin)
}

/// The board with one edge, and the pours along it, moved out by `by`. `None` if the user drew the outline, if the brief
/// allows no more, or if a plug or an antenna needs each edge where it is.
pub fn extended(text: &str, pieces: &[Piece], intent: &Intent, by: Nm) -> Result<Option<String>> {
    let root = Board::root(text)?;
    let cuts =
        root.args().iter().filter(|item| item.value("layer").is_some_and(|layer| layer == "Edge.Cuts")).collect_vec();
    let ours = (0..cuts.len()).map(blank::outline_id).collect_vec();
    let is_ours = |cut: &&Node| {
        cut.head() != "gr_circle" && cut.child("uuid").is_some_and(|id| ours.iter().any(|own| own == id.source()))
    };
    let Some(bounds) = Board::read(&root)?.bounds().filter(|_| cuts.iter().all(is_ours)).map(Area::from) else {
        return Ok(None);
    };
    let allowed = |edge: &Edge| {
        let (side, most) = if edge.is_upright() {
            (bounds.size().x, intent.outline.map(|outline| outline.width_mm))
        } else {
            (bounds.size().y, intent.outline.map(|outline| outline.height_mm))
        };
        most.is_none_or(|most| f64::from(side) + by.mm() <= most + 1e-3)
    };
    let harm = |edge: Edge| {
        let at_edge = pieces.iter().filter(|piece| {
            !piece.is_new() && piece.drawn("CrtYd").is_some_and(|area| area.reach(edge) > bounds.reach(edge) - 2.0)
        });
        let needs_edge = |piece: &Piece| {
            piece.takes_cable() && !piece.land.id.contains("Vertical")
                || mouth::keep_out(piece).is_some() && piece.part.is_some()
        };
        at_edge
            .map(|piece| if needs_edge(piece) { None } else { Some(usize::from(piece.takes_cable())) })
            .sum::<Option<usize>>()
    };
    let edges = [Edge::Right, Edge::Bottom, Edge::Top, Edge::Left].into_iter().filter(allowed);
    let Some((_, edge)) = edges.filter_map(|edge| Some((harm(edge)?, edge))).min_by_key(|(harm, _)| *harm) else {
        return Ok(None);
    };

    let shift = Point::new(by * edge.outward().x as i64, by * edge.outward().y as i64);
    let pours = root.children("zone").filter(|zone| zone.child("keepout").is_none());
    let corners = pours.filter_map(|zone| zone.child("polygon")?.child("pts")).chain(cuts).flat_map(Node::args);
    let mut patch = Patch::new(text);
    for (node, point) in corners
        .filter(|node| ["xy", "start", "mid", "end"].contains(&node.head()))
        .filter_map(|node| Some((node, node.point()?)))
    {
        if Mm2::from(point).dot(edge.outward()) > bounds.reach(edge) - 1.6 {
            patch.replace(node, format!("({} {} {})", node.head(), (point + shift).x, (point + shift).y));
        }
    }
    Ok(Some(patch.apply()))
}
