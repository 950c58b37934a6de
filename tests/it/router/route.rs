use std::time::Duration;

use pipeline::geometry::{Nm, Point};
use pipeline::kicad::board::{Board, Layers, Shape, Track};
use pipeline::router::{self, Effort, Open, Options};

use super::{board, crossing, keepout, land, part, pour, project, route, surface_pad, track};

#[test]
fn tracks_run_at_45_degrees_from_the_middle_of_one_pad_to_the_next() {
    let (routed, board) =
        route(&board(12.0, 8.0, &[land("A", 2.03, 2.01, "N"), land("B", 9.5, 5.47, "N")]), &Options::default());
    assert_eq!((routed.open.len(), routed.vias, board.tracks.len()), (0, 0, 2));
    for (start, end) in board.tracks.iter().flat_map(Track::lines) {
        let (x, y) = ((end.x - start.x).abs(), (end.y - start.y).abs());
        assert!(x.0 == 0 || y.0 == 0 || x == y);
    }
    assert!(board.pads().all(|(_, pad)| board.tracks.iter().any(|track| track.path.contains(&pad.at))));
}

#[test]
fn the_thread_count_changes_nothing() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| route(&crossing(5), &Options::default()).0)
    };
    let alone = on(1);
    assert!(alone.open.is_empty() && alone.vias > 0);
    assert_eq!(alone, on(4));
}

#[test]
fn a_run_cut_short_is_legal_names_what_is_open_and_can_be_repeated() {
    let (timed, _) = route(&crossing(5), &Options { time_limit: Some(Duration::ZERO), ..Options::default() });
    assert_eq!((timed.stopped_at, timed.open.len()), (Some(0), 5));
    assert_eq!(timed, route(&crossing(5), &Options { stop_at_step: timed.stopped_at, ..Options::default() }).0);

    let (early, board) = route(&crossing(5), &Options { stop_at_step: Some(3), ..Options::default() });
    assert!(!early.open.is_empty() && !board.tracks.is_empty());
    for (first, second) in itertools::iproduct!(&board.tracks, &board.tracks) {
        let gap = Shape::line(first.path[0], first.path[1], first.width).gap(&Shape::line(
            second.path[0],
            second.path[1],
            second.width,
        ));
        assert!(first.net == second.net || first.layer != second.layer || gap >= Nm::from_mm(0.1499));
    }
}

#[test]
fn a_wall_leaves_its_connection_open_by_name() {
    let text = board(10.0, 4.0, &[land("A", 2.0, 2.0, "N"), land("B", 8.0, 2.0, "N"), keepout([4.5, -1.0, 5.5, 5.0])]);
    let (routed, _) = route(&text, &Options { effort: Effort::Rank, ..Options::default() });
    assert_eq!(routed.open, [Open { net: "N".into(), from: "A.1".into(), to: "B.1".into() }]);
    assert_eq!(routed.text, text);
}

#[test]
fn only_what_is_open_is_routed_and_every_other_byte_stays() {
    let items = [
        land("A", 2.0, 2.0, "N"),
        land("B", 8.0, 2.0, "N"),
        land("C", 5.0, 5.0, "N"),
        track("N", (2.0, 2.0), (8.0, 2.0)),
    ];
    let text = board(10.0, 7.0, &items).replace('\n', "\r\n");
    let (routed, _) = route(&text, &Options::default());
    assert!(routed.open.is_empty() && (2.5..3.2).contains(&routed.length_mm), "{}", routed.length_mm);
    let (kept, end) = text.split_at(text.len() - "\r\n)\r\n".len());
    assert!(routed.text.starts_with(kept) && routed.text.ends_with(end));
    assert!(!routed.text.replace("\r\n", "").contains('\n'));
    assert_eq!(route(&routed.text, &Options::default()).0.text, routed.text);
}

#[test]
fn a_rail_narrows_at_a_fine_pad_and_nowhere_else() {
    let pads = [(1, -0.4, "X"), (2, 0.0, "+3V3"), (3, 0.4, "Y")]
        .map(|(number, y, net)| surface_pad(number, 0.0, y, (0.8, 0.2), net));
    let (routed, board) =
        route(&board(12.0, 5.0, &[part("U1", 2.0, 2.53, &pads), land("C1", 9.0, 2.5, "+3V3")]), &Options::default());
    assert!(routed.open.is_empty() && routed.narrowed.is_empty());
    let narrow: Vec<_> = board.tracks.iter().filter(|track| track.width < Nm::from_mm(0.8)).collect();
    assert!(!narrow.is_empty() && narrow.len() < board.tracks.len());
    assert!(
        narrow
            .iter()
            .all(|track| track.width >= Nm::from_mm(0.2) && track.path.iter().all(|at| at.x < Nm::from_mm(3.5)))
    );
}

#[test]
fn a_rail_that_had_to_squeeze_through_is_reported() {
    let walls = [keepout([6.0, -1.0, 8.0, 1.85]), keepout([6.0, 2.15, 8.0, 5.0])];
    let (routed, _) = route(
        &board(14.0, 4.0, &[[land("A", 2.0, 2.0, "+5V"), land("B", 12.0, 2.0, "+5V")], walls].concat()),
        &Options::default(),
    );
    assert!(routed.open.is_empty());
    assert!(matches!(&routed.narrowed[..], [neck] if neck.net == "+5V" && neck.width_mm < 0.3 && neck.length_mm > 2.0));
}

#[test]
fn a_usb_pair_runs_side_by_side() {
    let coupled_share = |plus: &str, minus: &str| {
        let ends = [
            land("A", 2.0, 2.0, plus),
            land("B", 2.0, 3.5, minus),
            land("C", 18.0, 2.0, plus),
            land("D", 18.0, 3.5, minus),
        ];
        let (_, board) = route(&board(20.0, 6.0, &ends), &Options::default());
        let height = |net: &str, x: f64| {
            let column = Shape::line(Point::from_mm(x, 0.0), Point::from_mm(x, 6.0), Nm(0));
            let track = board
                .tracks
                .iter()
                .find(|track| track.net == net && column.gap_to_line(track.path[0], track.path[1]).0 <= 0);
            track.unwrap().path[0].y
        };
        (3..17).filter(|&x| (height(plus, x.into()) - height(minus, x.into())).abs() < Nm::from_mm(0.42)).count()
    };
    assert!(coupled_share("USB_D+", "USB_D-") >= 11);
    assert_eq!(coupled_share("SDA", "SCL"), 0);
}

#[test]
fn stale_copper_goes_and_sound_copper_stays() {
    let pads = [
        land("A", 2.0, 2.0, "N"),
        land("B", 8.0, 2.0, "N"),
        land("C", 2.0, 5.0, "M"),
        land("D", 8.0, 5.0, "M"),
        land("E", 6.5, 5.0, "K"),
    ];
    let sound = [track("N", (2.0, 2.0), (5.0, 2.0)), track("N", (5.0, 2.0), (8.0, 2.0))];
    let stale = [
        track("N", (5.0, 2.0), (5.0, 3.5)),
        track("M", (2.0, 5.0), (4.0, 5.0)),
        track("M", (4.0, 5.0), (8.0, 5.0)),
        track("GONE", (3.0, 1.0), (3.0, 3.0)),
        "(via (at 4 2) (size 0.6) (drill 0.3) (layers \"F.Cu\" \"B.Cu\") (net \"N\"))".into(),
    ];
    let cleaned =
        router::drop_stale(&board(10.0, 7.0, &[&pads[..], &sound, &stale].concat()), &project().to_string(), "")
            .unwrap();
    assert_eq!(cleaned, board(10.0, 7.0, &[&pads[..], &sound].concat()));
    assert!(Board::parse(&cleaned).unwrap().tracks.iter().all(|track| track.layer == Layers::FRONT));
}

#[test]
fn a_board_past_the_size_limit_is_refused() {
    let refused = router::route(&board(5000.0, 5000.0, &[]), "", "", &Options::default(), &Default::default());
    assert!(refused.unwrap_err().to_string().contains("limit"));
}

#[test]
fn stitching_keeps_out_of_printed_text() {
    let text = "(gr_text \"WWWW\" (at 7 4) (layer \"F.SilkS\") (effects (font (size 2 2))))".to_owned();
    let under_text = |more: &[String]| {
        let pours = ["F.Cu", "B.Cu"].map(|layer| pour("GND", layer, [0.0, 0.0, 14.0, 8.0]));
        let options = Options { stitch: true, ..Options::default() };
        let (_, board) = route(&board(14.0, 8.0, &[&pours[..], more].concat()), &options);
        assert!(!board.vias.is_empty());
        board.vias.iter().any(|via| (via.at.x.mm() - 7.0).abs() < 4.0 && (via.at.y.mm() - 4.0).abs() < 1.2)
    };
    assert!(under_text(&[]) && !under_text(&[text]));
}

#[test]
fn a_track_narrows_to_the_minimum_where_nothing_wider_passes() {
    let walls = [keepout([4.0, -1.0, 5.0, 2.35]), keepout([4.0, 2.65, 5.0, 6.0])];
    let text = board(9.0, 5.0, &[[land("A", 2.0, 2.5, "N"), land("B", 7.0, 2.5, "N")], walls].concat());
    let mut wide = super::project();
    wide["net_settings"]["classes"][0]["track_width"] = 0.6.into();
    let routed = router::route(&text, &wide.to_string(), "", &Options::default(), &Default::default()).unwrap();
    let widths: Vec<f64> = Board::parse(&routed.text).unwrap().tracks.iter().map(|track| track.width.mm()).collect();
    assert!(routed.open.is_empty() && widths.contains(&0.6), "{widths:?}");
    assert!(widths.iter().all(|&width| width >= 0.15) && widths.iter().any(|&width| width <= 0.3), "{widths:?}");
}
