//! Checks of how power gets in and how much of it can be delivered.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;

use super::judgement::Judgement;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Ohms, Volts};
use crate::circuit::{Finding, PinKind, Role};
use crate::rules::{self, Analysis, Basis, Branch, Component, Converter, EFFICIENCY, Kind, NetId, RailHint, Topology};
use crate::simulate::Supply;

/// Any inductor, fuse or diode carries this, so a missing rating does not matter.
const NEGLIGIBLE: Amps = Amps(0.1);

fn net_id(analysis: &Analysis, name: &str) -> Result<NetId, String> {
    analysis.net(name).ok_or_else(|| format!("there is no net {name}"))
}

/// The connector or battery by which power may come to a net.
fn inlet<'a>(analysis: &'a Analysis, net: NetId) -> Option<&'a Component<'a>> {
    let cell = analysis.branches_at(net).find(|branch| branch.kind == Kind::Cell).map(|branch| analysis.owner(branch));
    cell.or_else(|| {
        analysis
            .ports(net)
            .map(|(owner, _)| owner)
            .filter(|owner| {
                owner.role == Role::Connector && !owner.is_outlet() && !owner.is_socket() || owner.is_module()
            })
            .max_by_key(|owner| owner.is_inlet() || owner.says(&["usb"]))
    })
}

/// Whether a branch may lie in series with a supply.
fn carries(branch: &Branch) -> bool {
    match branch.kind {
        Kind::Diode => matches!(branch.role, Role::Diode | Role::Schottky | Role::Bridge),
        Kind::Resistor(ohms) => ohms.is_some_and(|ohms| ohms.0 <= 100.0),
        Kind::Link | Kind::Inductor | Kind::Contact | Kind::Channel(Some(_)) => true,
        _ => false,
    }
}

/// The supply has a way in, and the electrical rules find no error at the ends of its range that they do not find anyway.
pub(super) fn supply(analysis: &Analysis, supply: &Supply) -> Result<Judgement, String> {
    let Supply { net, min, max, .. } = supply;
    let way_in = way_back(analysis, net_id(analysis, net)?, |net| inlet(analysis, net).is_some());
    let Some(inlet) = way_in.and_then(|(_, net)| inlet(analysis, net)) else {
        return Ok(Judgement::failed(
            format!("No connector or battery leads to {net}."),
            format!("Add the connector through which {net} comes in."),
        ));
    };
    let entry = format!("{net} comes in at {inlet} ({})", inlet.part.value);
    let errors = |analysis: &Analysis| rules::check(analysis).into_iter().filter(Finding::is_error);
    let is_tried = |volts: &Volts| analysis.voltage(net).is_some_and(|voltage| voltage.nominal == *volts);
    let mut known: Option<BTreeSet<String>> = None;
    for volts in [*min, *max].into_iter().dedup().filter(|volts| !is_tried(volts)) {
        let others = analysis.hints.iter().filter(|hint| hint.net != *net).cloned();
        let amps = analysis.hints.iter().find(|hint| hint.net == *net).and_then(|hint| hint.amps);
        let hints =
            others.chain([RailHint { net: net.clone(), volts, amps, supply: Some([*min, *max]) }]).collect_vec();
        let known = known.get_or_insert_with(|| errors(analysis).map(|finding| finding.identity()).collect());
        let fresh =
            errors(&analysis.with_hints(&hints)).filter(|finding| !known.contains(&finding.identity())).collect_vec();
        if let Some(first) = fresh.first() {
            let evidence = format!(
                "With {net} at {volts}: {}.",
                fresh.iter().map(|finding| finding.message.trim_end_matches('.')).join("; ")
            );
            return Ok(Judgement::failed(evidence, first.fix.clone().unwrap_or_default())
                .refs(fresh.iter().flat_map(|finding| &finding.refs)));
        }
    }
    Ok(Judgement::verified(match min == max {
        true => format!("{entry}, and the other checks take it at {min}."),
        false => format!("{entry}, and the electrical rules find nothing more at {min} or at {max}."),
    }))
}

/// The branches from a rail back to the nearest net for which `is_origin` holds, and that net.
fn way_back<'a>(
    analysis: &'a Analysis,
    rail: NetId,
    is_origin: impl Fn(NetId) -> bool,
) -> Option<(Vec<&'a Branch>, NetId)> {
    let (mut queue, mut seen) = (VecDeque::from([(Vec::new(), rail)]), BTreeSet::from([rail]));
    while let Some((path, net)) = queue.pop_front() {
        if is_origin(net) {
            return Some((path, net));
        }
        let blocks = |branch: &Branch| branch.kind == Kind::Diode && (branch.to == net) == analysis.is_negative(rail);
        for branch in analysis.branches_at(net).filter(|branch| carries(branch) && !blocks(branch)) {
            if !analysis.is_ground(branch.other(net)) && seen.insert(branch.other(net)) {
                queue.push_back(([&path[..], &[branch]].concat(), branch.other(net)));
            }
        }
    }
    None
}

/// Whether a chip or a transformer that we do not understand as a regulator may feed a rail.
fn may_be_made(analysis: &Analysis, rail: NetId) -> bool {
    let acts = |net| {
        analysis.ports(net).any(|(owner, lead)| {
            owner.role != Role::Connector && !matches!(lead.kind, PinKind::Input | PinKind::PowerIn)
        })
    };
    way_back(analysis, rail, acts).is_some()
}

/// Compares every rating on the way from the rail back to the board's input with the current at that point.
pub(super) fn capability(
    analysis: &Analysis,
    name: &str,
    wanted: Amps,
    supplies: &[Supply],
) -> Result<Judgement, String> {
    let (mut rail, mut amps) = (net_id(analysis, name)?, wanted);
    let mut stressed: Vec<(&Component, Amps)> = Vec::new();
    let is_low_side = |branch: &&Branch| branch.is_channel() && branch.from == rail && analysis.is_ground(branch.to);
    if let Some(switch) = analysis.branches_at(rail).find(is_low_side).filter(|_| {
        analysis.volts(rail).is_none_or(|voltage| voltage.basis != Basis::Regulator)
            && supplies.iter().all(|supply| supply.net != name)
    }) {
        return Ok(rate(&[(analysis.owner(switch), wanted)], None));
    }
    let is_supply = |net: NetId| supplies.iter().any(|supply| supply.net == analysis.name(net));
    let regulator_of = |net: NetId| analysis.converters().find(|(_, converter)| converter.output == Some(net));
    let switch_of =
        |net: NetId| analysis.ports(net).find(|(chip, lead)| chip.role.is_ic() && lead.kind == PinKind::PowerOut);
    let origin = loop {
        let found =
            way_back(analysis, rail, |net| is_supply(net) || regulator_of(net).is_some() || switch_of(net).is_some())
                .or_else(|| {
                    way_back(analysis, rail, |net| {
                        inlet(analysis, net).is_some_and(|inlet| supplies.is_empty() || inlet.role == Role::Battery)
                    })
                });
        let Some((path, net)) = found else {
            return Ok(match stressed.is_empty() && !may_be_made(analysis, rail) {
                true => Judgement::failed(format!("Nothing feeds {name}."), "Connect it to a supply or a regulator."),
                false => rate(&stressed, Some(format!("what feeds {} is not known", analysis.name(rail)))),
            });
        };
        stressed.extend(
            path.into_iter()
                .filter(|branch| branch.kind != Kind::Resistor(Some(Ohms(0.0))))
                .map(|branch| (analysis.owner(branch), amps)),
        );
        let is_new = |chip: &Component| !is_supply(net) && stressed.iter().all(|(known, _)| known.id != chip.id);
        let Some((chip, converter)) = regulator_of(net).filter(|(chip, _)| is_new(chip)) else {
            let has_cell = analysis.branches_at(net).any(|branch| branch.kind == Kind::Cell);
            let Some((chip, _)) = switch_of(net).filter(|(chip, _)| is_new(chip) && !has_cell) else { break net };
            stressed.push((chip, amps));
            // A load switch passes the current on to whatever feeds it.
            let input = chip.leads.iter().find(|lead| analysis.load_switch_output(chip, lead).is_some());
            let input = input.or(chip.leads.iter().find(|lead| chip.is_main_supply(lead)));
            let Some(input) = input.or(chip.named(&["IN", "VIN"])).filter(|_| chip.role != Role::SwitchingRegulator)
            else {
                return Ok(rate(
                    &stressed,
                    Some(format!("what {chip} draws to feed {} is not known", analysis.name(net))),
                ));
            };
            (rail, amps) = (input.net, amps.max(analysis.demand(input.net)));
            continue;
        };
        let inputs = input_range(analysis, converter, supplies);
        // A switcher draws most at the bottom of its input's range.
        let step = analysis
            .volts(net)
            .zip(inputs)
            .map(|(output, [input, _])| (output.nominal / input).abs() / EFFICIENCY)
            .filter(|step| step.is_finite());
        let drawn = if converter.topology == Topology::Linear { amps } else { amps * step.unwrap_or(1.0) };
        // A boost regulator's rating is that of its switch, which carries the input current, as its inductor does.
        let through = if converter.topology == Topology::Boost { drawn } else { amps };
        stressed.push((chip, through));
        // A buck's diode conducts while its switch is off, which is longest at the top of that range.
        let duty = analysis.volts(net).zip(inputs).map_or(0.0, |(output, [_, input])| output.nominal / input);
        let rectified = if converter.topology == Topology::Buck { amps * (1.0 - duty).clamp(0.0, 1.0) } else { amps };
        for branch in converter.switch.into_iter().flat_map(|switch| analysis.branches_at(switch)) {
            let is_rectifier = carries(branch) && analysis.is_rail(branch.from) != analysis.is_rail(branch.to);
            match branch.kind {
                Kind::Inductor => stressed.push((analysis.owner(branch), through)),
                Kind::Diode if is_rectifier => stressed.push((analysis.owner(branch), rectified)),
                _ => {}
            }
        }
        (rail, amps) = (converter.input, drawn.max(analysis.demand(converter.input)));
    };
    if stressed.is_empty() {
        return Ok(Judgement::verified(format!(
            "No rated part lies between {name} and where {} comes in; the outside supply must deliver {wanted}.",
            analysis.name(origin)
        )));
    }
    Ok(rate(&stressed, None))
}

/// The lowest and highest voltage at a regulator's input: its supply's range, less what a diode on the way drops.
fn input_range(analysis: &Analysis, converter: &Converter, supplies: &[Supply]) -> Option<[Volts; 2]> {
    let supply_at = |net| supplies.iter().find(|supply| supply.net == analysis.name(net));
    let left = analysis.volts(converter.input);
    let supplied = way_back(analysis, converter.input, |net| supply_at(net).is_some()).and_then(|(_, net)| {
        let drop = analysis.volts(net).zip(left).map(|(given, left)| given.nominal - left.nominal).unwrap_or_default();
        supply_at(net).map(|supply| [supply.min - drop, supply.max - drop])
    });
    supplied.or(left.map(|voltage| [voltage.min, voltage.max]))
}

/// The most current that a part stands. A resistor's follows from its power.
fn rating(part: &Component) -> Option<Amps> {
    if part.role == Role::Resistor {
        return Some(Amps((part.get(FactKind::PowerRating)? / part.part.resistance()?.0).sqrt()));
    }
    part.get(FactKind::MaxCurrent).map(|amps| Amps(amps.abs())).or(Amps::find(&part.part.value))
}

fn rate(stressed: &[(&Component, Amps)], gap: Option<String>) -> Judgement {
    let rated = stressed.iter().filter_map(|(part, amps)| Some((*part, *amps, rating(part)?))).collect_vec();
    let said =
        |(part, amps, rating): &(&Component, Amps, Amps)| format!("{part} carries {amps} and is rated for {rating}");
    let over = rated.iter().filter(|(_, amps, rating)| amps.0 > rating.0 * 1.001).collect_vec();
    if !over.is_empty() {
        let evidence = format!("{}.", over.iter().map(|each| said(each)).join("; "));
        return Judgement::failed(evidence, "Choose parts with a higher current rating.")
            .refs(over.iter().map(|(part, ..)| &part.part.reference));
    }
    let is_open = |(part, amps): &&(&Component, Amps)| {
        rating(part).is_none() && part.role != Role::Jumper && (part.role.is_ic() || *amps > NEGLIGIBLE)
    };
    let unrated = stressed.iter().filter(is_open).map(|(part, _)| part).join(", ");
    let gap = gap.or((!unrated.is_empty()).then(|| format!("no current rating is known for {unrated}")));
    match (gap, rated.iter().map(said).join("; ")) {
        (Some(gap), rest) => Judgement::unknown([gap, rest].iter().filter(|words| !words.is_empty()).join("; ")),
        (None, rest) if rest.is_empty() => {
            Judgement::verified(format!("Its path carries no more than {NEGLIGIBLE}, which any part stands."))
        }
        (None, rest) => Judgement::verified(format!("{rest}.")),
    }
}
