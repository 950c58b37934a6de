//! What the requirements tell the electrical rules.

use itertools::Itertools;

use super::limit::{Unit, positive};
use super::{Check, Requirement, reading};
use crate::circuit::quantity::{Amps, Volts};
use crate::rules::RailHint;

/// The most current that is required of a rail.
pub(super) fn required_current(requirements: &[Requirement], rail: &str) -> Option<Amps> {
    let demands = requirements.iter().filter_map(|requirement| match &requirement.check {
        Check::RailCurrent { net, current } if net == rail => positive(current, Unit::Amp).ok(),
        _ => None,
    });
    demands.reduce(f64::max).map(Amps)
}

/// The rails that the requirements name, for [`crate::rules::Analysis::new`].
pub fn rail_hints(requirements: &[Requirement]) -> Vec<RailHint> {
    let hint = |requirement: &Requirement| {
        let (net, volts, supply) = match &requirement.check {
            Check::Supply { net, voltage } => {
                let supply = reading::supply(net, voltage).ok()?;
                (net, supply.nominal, Some([supply.min, supply.max]))
            }
            Check::RailVoltage { net, .. } => {
                (net, Volts(requirement.check.limit().filter(|limit| limit.is_range())?.centre()), None)
            }
            _ => return None,
        };
        Some(RailHint { net: net.clone(), volts, amps: required_current(requirements, net), supply })
    };
    requirements.iter().filter_map(hint).unique_by(|hint| hint.net.clone()).collect()
}
