//! The measure of quality agrees with what KiCad plots, and can fail.

use pipeline::geometry::{Nm, Point, Rect};
use pipeline::kicad::{cli, sexpr};
use pipeline::schematic::pose::{Dir, Mirror, Pose};
use pipeline::schematic::survey::{Kind, Survey};
use pipeline::schematic::text::{self, SIZE};
use pipeline::schematic::{quality, write};
use proptest::prelude::*;
use regex::Regex;

use super::{ROOT, circuit, draw};
use crate::support;

#[tokio::test]
async fn every_text_is_plotted_where_it_was_measured() {
    let drawing = draw(&support::circuit("good/rp2040.py").await).await;
    let plots = cli::schematic_svg(&support::sandbox(), &drawing.files, ROOT).await.unwrap();
    let svg = str::from_utf8(plots.iter().next().unwrap().1).unwrap();
    let (group, point) =
        (Regex::new(r"(?s)<desc>([^<]*)</desc>(.*?)</g>").unwrap(), Regex::new(r"[ML]([\d.]+) ([\d.]+)").unwrap());
    let plotted = |found: regex::Captures| {
        let points =
            point.captures_iter(&found[2]).map(|at| Point::from_mm(at[1].parse().unwrap(), at[2].parse().unwrap()));
        Some((found[1].to_owned(), Rect::around(points)?))
    };
    let plotted: Vec<(String, Rect)> = group.captures_iter(svg).filter_map(plotted).collect();
    let survey = Survey::of(&sexpr::parse(drawing.files.text(ROOT).unwrap()).unwrap()).unwrap();
    let texts: Vec<_> = survey.items.iter().filter(|item| item.kind == Kind::Text).collect();
    assert!(texts.len() > 150);
    for item in texts {
        // Tails of letters, and the bold of titles, reach a little further.
        let room = item.rect.grown(Nm::from_mm(0.7));
        let inside =
            |(name, ink): &(String, Rect)| *name == item.name && room.contains(ink.min) && room.contains(ink.max);
        assert!(plotted.iter().any(inside), "{item:?}");
    }
}

#[tokio::test]
async fn planted_faults_are_found() {
    let circuit = circuit(&[("R1", "Device:R", "1=+5V 2=TAP"), ("R2", "Device:R", "1=TAP 2=GND")]).await;
    let files = draw(&circuit).await.files;
    let text = files.text(ROOT).unwrap();
    let survey = Survey::of(&sexpr::parse(text).unwrap()).unwrap();
    let middle = |kind| survey.items.iter().find(|item| item.kind == kind && item.name == "R1").unwrap().rect.centre();
    let measure = |text: String| {
        let mut files = files.clone();
        files.insert(ROOT, text);
        quality::measure(&files, &circuit).unwrap()
    };
    let with = |item: String| measure(text.replace("(sheet_instances", &(item + "(sheet_instances"))).faults.join("\n");
    let note = |at| write::text("", "x", at, SIZE, false);
    let across = |at: Point| write::wire("", at + Dir::Left.cells(1), at + Dir::Right.cells(1));

    assert_eq!(with(String::new()), "");
    assert!(with(note(middle(Kind::Text))).contains("text R1"));
    assert!(with(note(middle(Kind::Symbol))).contains("symbol R1"));
    assert!(with(across(middle(Kind::Symbol))).contains("overlaps symbol R1"));
    assert!(with(across(middle(Kind::Text))).contains("text R1"));
    assert!(with(note(Point::from_mm(5.0, 50.0))).contains("outside the frame"));
    assert!(with(note(Point::from_mm(250.0, 190.0))).contains("title block"));
    assert!(with(across(Point::from_mm(20.0, 20.0))).contains("off the grid"));
    assert_eq!(measure(text.into()).wired_share(), 1.0);
    assert_eq!(measure(text.replace("(wire", "(polyline")).unwired, ["R1", "R2"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_pose_turns_directions_as_it_turns_points(quarter in 0..4u16, mirror in 0..3usize, dir in 0..4usize) {
        let pose = Pose::turned(quarter * 90, [Mirror::None, Mirror::X, Mirror::Y][mirror]);
        prop_assert_eq!(pose.point(Dir::ALL[dir].cells(3)), pose.dir(Dir::ALL[dir]).cells(3));
    }

    #[test]
    fn wrapping_keeps_every_letter_and_the_width(words in "[a-zA-Z0-9 \n]{0,200}", limit in 5.0..80.0f64) {
        let lines = text::wrap(&words, SIZE, Nm::from_mm(limit));
        prop_assert_eq!(lines.concat().replace(' ', ""), words.replace([' ', '\n'], ""));
        prop_assert!(lines.iter().all(|line| text::width(line, SIZE) <= Nm::from_mm(limit + 1.8)));
    }
}
