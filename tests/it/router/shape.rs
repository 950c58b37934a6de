use pipeline::geometry::{Nm, Point};
use pipeline::kicad::board::Shape;
use pipeline::kicad::board::shape::arc_through;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn point() -> impl Strategy<Value = Point> {
    (-5.0..5.0, -5.0..5.0).prop_map(|(x, y)| Point::from_mm(x, y))
}

fn shape() -> impl Strategy<Value = Shape> {
    (point(), 0.2..3.0, 0.2..3.0, 0.0..0.1, 0.0..360.0).prop_map(|(at, x, y, radius, degrees)| {
        Shape::rounded(Point::from_mm(x, y), Nm::from_mm(radius)).placed(at, degrees)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_gap_to_a_line_is_the_least_distance_along_it(shape in shape(), start in point(), end in point()) {
        let along = |step| start + Point::new((end.x - start.x) * step / 500, (end.y - start.y) * step / 500);
        let least = (0..=500).map(|step| shape.distance(along(step))).min().unwrap().max(Nm(0));
        prop_assert!((shape.gap_to_line(start, end).max(Nm(0)) - least).abs() < Nm::from_mm(0.02));
    }

    #[test]
    fn a_gap_is_the_same_from_both_sides(first in shape(), second in shape()) {
        prop_assert!((first.gap(&second) - second.gap(&first)).abs() <= Nm(2));
    }

    #[test]
    fn an_arc_passes_through_its_three_points(centre in point(), radius in 0.5..20.0f64, from in 0.0..360.0f64, sweep in 10.0..350.0f64, back: bool) {
        let sweep: f64 = if back { -sweep } else { sweep };
        let [start, middle, end] = [0.0, 0.5, 1.0].map(|share| centre + Point::from_mm(radius, 0.0).rotated(from + share * sweep));
        let arc = arc_through(start, middle, end);
        prop_assert_eq!((arc[0], arc[arc.len() - 1]), (start, end));
        prop_assert!(arc.windows(2).any(|chord| Shape::line(chord[0], chord[1], Nm::from_mm(0.01)).contains(middle)));
    }
}
