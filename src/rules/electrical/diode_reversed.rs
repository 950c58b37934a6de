use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::analysis::{Analysis, Branch, Component, Kind, NetId, Way};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "diode-reversed",
    reason: "A diode that is fitted backwards shorts a rail, blocks the supply that it should pass, or clamps at \
        0.7 V where it should hold off.",
    test: "It conducts from a rail straight to a lower one or into a switch; or it alone stands between a \
        source and a rail that nothing else feeds; or a Zener diode or suppressor points from a positive net \
        to ground; or a photodiode on an op-amp's - input drives the output towards a supply that the + input is \
        within 10% of.",
    fix: "Swap the anode and the cathode.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for diode in circuit.components.iter().filter(|part| part.says(&["photodiode"])) {
        photodiode(circuit, diode, report);
    }
    for diode in circuit
        .branches
        .iter()
        .filter(|branch| branch.kind == Kind::Diode && !branch.is_led() && branch.from != branch.to)
    {
        if let Some(what) = shorts(circuit, diode).or_else(|| blocks(circuit, diode)).or_else(|| clamps(circuit, diode))
        {
            let (part, anode, cathode) =
                (circuit.owner(diode), circuit.describe(diode.from), circuit.describe(diode.to));
            report.error(
                [part],
                [diode.from, diode.to],
                format!("{part} has its anode on {anode} and its cathode on {cathode}, so it {what}"),
            );
        }
    }
}

/// Light drives a current out of the anode, and the amplifier moves its output the other way to take it.
fn photodiode(circuit: &Analysis, diode: &Component, report: &mut Report) -> Option<()> {
    let (anode, cathode) = (diode.named(&["A"])?.net, diode.named(&["K"])?.net);
    let (input, falls) = [(anode, true), (cathode, false)].into_iter().find(|(net, _)| !circuit.is_rail(*net))?;
    let (chip, _) = circuit.ports(input).find(|(chip, _)| chip.role == Role::OpAmp)?;
    let unit = chip.part.amplifiers().into_iter().find(|unit| chip.net_of(unit.minus) == input)?;
    let volts = |net| circuit.volts(net).map(|voltage| voltage.nominal);
    let (low, high) = (volts(circuit.return_of(chip)?)?, volts(chip.lead(PinRole::Supply)?.net)?);
    let bias = volts(chip.net_of(unit.plus))?;
    let (room, way) = if falls { (bias - low, "down") } else { (high - bias, "up") };
    if room < (high - low) * 0.1 && circuit.ties(input).nets.contains(&chip.net_of(unit.output)) {
        let message =
            format!("light on {diode} drives the output of {chip} {way} from {bias}, where it has only {room} left");
        report.error([diode, chip], [anode, cathode], message);
    }
    Some(())
}

fn shorts(circuit: &Analysis, diode: &Branch) -> Option<&'static str> {
    let (anode, cathode) = (diode.from, diode.to);
    let is_low = |net| circuit.is_ground(net) || circuit.is_negative(net);
    let is_chained = !circuit.is_rail(cathode)
        && circuit
            .branches_at(cathode)
            .any(|next| next.kind == Kind::Diode && !next.is_led() && next.from == cathode && is_low(next.to));
    if circuit.is_positive(anode) && (is_low(cathode) || is_chained)
        || circuit.is_ground(anode) && circuit.is_negative(cathode)
    {
        return Some("shorts the rail");
    }
    if circuit.is_firm(cathode)
        && circuit.is_rail(anode)
        && circuit
            .volts(anode)
            .zip(circuit.volts(cathode))
            .is_some_and(|(anode, cathode)| anode.min.0 > cathode.max.0 + 1.5)
    {
        return Some("feeds a higher rail back into a source");
    }
    let switches_to = |net, wanted: &dyn Fn(NetId) -> bool| {
        circuit
            .branches_at(net)
            .any(|branch| branch.is_channel() && branch.role != Role::Optocoupler && wanted(branch.other(net)))
    };
    let sinks =
        switches_to(cathode, &is_low) || circuit.ports(cathode).any(|(_, lead)| lead.kind == PinKind::OpenCollector);
    if circuit.is_positive(anode) && !circuit.is_rail(cathode) && sinks {
        return Some("shorts the supply when the switch turns on");
    }
    (circuit.is_ground(cathode) && switches_to(anode, &|net| circuit.is_positive(net)))
        .then_some("shorts the supply when the switch turns on")
}

fn blocks(circuit: &Analysis, diode: &Branch) -> Option<&'static str> {
    let (fed, starved) = if circuit.is_negative(diode.to) { (diode.from, diode.to) } else { (diode.to, diode.from) };
    let is_load =
        circuit.is_rail(starved) && !circuit.is_ground(starved) && !circuit.is_ground(fed) && !diode.is_zener();
    let from_inlet = || {
        let has_inlet = |net| circuit.wired(net).into_iter().any(|net| circuit.is_inlet(net));
        let only_path = circuit.branches_at(starved).all(|branch| {
            branch.id == diode.id
                || branch.kind == Kind::Capacitor
                || !circuit.is_rail(branch.other(starved))
                || circuit.is_ground(branch.other(starved))
        });
        has_inlet(fed)
            && only_path
            && !circuit.is_firm(starved)
            && circuit
                .ports(starved)
                .all(|(owner, _)| owner.role != Role::Connector || owner.is_labelled(&["OUT", "OUTPUT", "LOAD"]))
    };
    (is_load && circuit.power[fed].fed && (!circuit.power[starved].fed || from_inlet())).then_some("blocks the supply")
}

fn clamps(circuit: &Analysis, diode: &Branch) -> Option<&'static str> {
    let up = circuit.ends(diode.from, diode, Way::Up);
    let in_series = circuit
        .branches_at(diode.from)
        .any(|other| other.id != diode.id && other.kind == Kind::Diode && other.from == diode.from)
        && circuit.nets[diode.from].pins == 2;
    let positive = up.rails.iter().any(|&rail| circuit.is_positive(rail)) || up.connector && !up.unknown;
    let negative = circuit.ends(diode.from, diode, Way::Down).rails.iter().any(|&rail| circuit.is_negative(rail));
    let forward = circuit.stress(diode).is_some_and(|stress| stress.at_rest.0 > 1e-6 && stress.backward.0 < 1e-7);
    let stacked =
        circuit.branches_at(diode.to).any(|other| other.id != diode.id && other.is_zener() && other.to == diode.to)
            && !circuit.is_rail(diode.to);
    (diode.is_zener()
        && (forward && !stacked || circuit.is_ground(diode.to) && positive && !negative)
        && (!in_series || circuit.is_ground(diode.from)))
    .then_some("conducts forwards and holds the net at 0.7 V")
}
