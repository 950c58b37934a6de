//! What the requirements tell layout.

use super::limit::{Unit, positive};
use super::{Check, Requirement, reading};
use crate::board::{Current, Holes, Intent, Outline};

/// The usual close fit: 3.2 mm for M3.
const SCREW_PLAY_MM: f64 = 0.2;

/// The board's size, layers, holes and rail currents as the requirements fix them, and the rest as in `planned`.
/// Without a plan, pass the default.
pub fn intent(requirements: &[Requirement], planned: Intent) -> Intent {
    let mut intent = planned;
    for requirement in requirements {
        require(&mut intent, &requirement.check);
    }
    intent
}

fn require(intent: &mut Intent, check: &Check) -> Option<()> {
    let length = |text: &str| positive(text, Unit::Millimetre).ok();
    match check {
        Check::BoardSize { width, height, exact } => {
            let (width_mm, height_mm) = (length(width)?, length(height)?);
            let fits = |across: f64, down: f64| {
                if *exact { (across, down) == (width_mm, height_mm) } else { across <= width_mm && down <= height_mm }
            };
            // The plan knows which way round the board lies, and whether it is a disc.
            let is_met = |own: &Outline| {
                (own.exact || !exact) && (fits(own.width_mm, own.height_mm) || fits(own.height_mm, own.width_mm))
            };
            let round = intent.outline.is_some_and(|own| own.round);
            intent.outline =
                intent.outline.filter(is_met).or(Some(Outline { width_mm, height_mm, exact: *exact, round }));
        }
        Check::Layers { count } => intent.layers = u8::try_from(*count).ok(),
        Check::OneSided => (intent.back_side, intent.on_back) = (false, Vec::new()),
        Check::Holes { count: 0, .. } => intent.holes = None,
        Check::Holes { count, diameter, spacing } => {
            let usual = Holes { count: 0, diameter_mm: 3.2, spacing_x_mm: None, spacing_y_mm: None, inset_mm: None };
            let holes = intent.holes.get_or_insert(usual);
            holes.count = holes.count.max(u8::try_from(*count).unwrap_or(u8::MAX));
            if let Some((text, drill)) = diameter.as_deref().and_then(|text| Some((text, reading::drill(text).ok()?)))
                && !drill.admits(holes.diameter_mm)
            {
                holes.diameter_mm = length(text).unwrap_or(drill.min + SCREW_PLAY_MM);
            }
            let (across, down) = reading::spacing(spacing.as_deref()?).ok()?;
            let (across, down) = (Some(across), down.or((*count > 2).then_some(across)).or(Some(0.0)));
            if (holes.spacing_y_mm, holes.spacing_x_mm) != (across, down) {
                (holes.spacing_x_mm, holes.spacing_y_mm) = (across, down);
            }
        }
        Check::RailCurrent { net, current } => {
            let amps = positive(current, Unit::Amp).ok()?;
            match intent.currents.iter_mut().find(|known| known.net == *net) {
                Some(known) => known.amps = known.amps.max(amps),
                None => intent.currents.push(Current { net: net.clone(), amps }),
            }
        }
        _ => {}
    }
    Some(())
}
