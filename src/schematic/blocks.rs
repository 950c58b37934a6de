//! Gathers clusters into titled blocks: one for each subcircuit, and for parts in none, one round each chip.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::canvas::Canvas;
use super::design::{Design, NetId, Node, NodeId};
use super::pose::Dir;
use super::{flags, flow};
use crate::circuit::Role;

/// A subcircuit with more parts than this is divided as a flat circuit is.
const LARGEST: usize = 70;
/// The title of the block that comes last.
const MECHANICAL: &str = "Mechanical";

pub struct Block {
    pub title: String,
    pub notes: Vec<String>,
    /// In reading order.
    pub clusters: Vec<Canvas>,
}

impl Block {
    /// The outermost subcircuit, or the whole title.
    pub fn subject(&self) -> &str {
        self.title.split(" / ").next().unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Topic {
    Power,
    Inputs,
    Around(NodeId),
    Connectors,
    Other,
    Mechanical,
    Whole,
}

pub fn gather(
    design: &Design,
    clusters: Vec<Canvas>,
    unflagged: Vec<(NodeId, NetId)>,
    notes: &BTreeMap<String, String>,
) -> Vec<Block> {
    let seed = |canvas: &Canvas| canvas.placed[0].node;
    let mut home = vec![0; design.nodes.len()];
    for (index, canvas) in clusters.iter().enumerate() {
        canvas.placed.iter().for_each(|placed| home[placed.node] = index);
    }
    let sizes = design.nodes.iter().counts_by(|node| node.group);
    let topics = topics(design, &clusters, &home);
    let keys: Vec<(usize, Topic)> = (clusters.iter().zip(topics))
        .map(|(canvas, topic)| {
            let node = &design.nodes[seed(canvas)];
            let divided = node.part.block.is_empty() || sizes[&node.group] > LARGEST;
            (node.group, if divided { topic } else { Topic::Whole })
        })
        .collect();

    let mut flags = unflagged.into_iter().map(|(node, net)| (home[node], net)).into_group_map();
    let mut grouped: BTreeMap<(usize, Topic), Vec<(usize, Canvas)>> = BTreeMap::new();
    for member in clusters.into_iter().enumerate().sorted_by_cached_key(|(_, canvas)| reading_order(design, canvas)) {
        grouped.entry(keys[member.0]).or_default().push(member);
    }
    let block = |((_, topic), members): ((usize, Topic), Vec<(usize, Canvas)>)| {
        let mut clusters = Vec::new();
        for (index, canvas) in flow::downstream(design, members, |(_, canvas)| canvas.nodes().collect()) {
            clusters.push(canvas);
            clusters.extend(flags.remove(&index).unwrap_or_default().chunks(6).map(|nets| flags::row(design, nets)));
        }
        Block { title: title(design, &design.nodes[seed(&clusters[0])], topic), notes: Vec::new(), clusters }
    };
    // Where nothing flows between them, subcircuits stand in the order in which the script made them.
    let lines = design.nodes.iter().map(|node| (node.group, node.part.line)).into_grouping_map().min();
    let ordered = grouped.into_iter().sorted_by_key(|((group, _), _)| lines[group]);
    let nodes = |block: &Block| block.clusters.iter().flat_map(Canvas::nodes).collect_vec();
    // The blocks of one outermost subcircuit stay together.
    let families = ordered
        .map(block)
        .enumerate()
        .into_group_map_by(|(index, block)| design.nodes[seed(&block.clusters[0])].part.block.first().ok_or(*index));
    let families = families.into_values().sorted_by_key(|family| family[0].0);
    let families = families.map(|family| flow::downstream(design, family, |(_, block)| nodes(block))).collect();
    let families =
        flow::downstream(design, families, |family| family.iter().flat_map(|(_, block)| nodes(block)).collect());
    let mut blocks: Vec<Block> = families.into_iter().flatten().map(|(_, block)| block).collect();
    blocks.sort_by_key(|block| block.title == MECHANICAL);
    add_notes(&mut blocks, notes);
    blocks
}

/// What each cluster is about. One that is built round no chip goes with the chip that it serves.
fn topics(design: &Design, clusters: &[Canvas], home: &[usize]) -> Vec<Topic> {
    let first_unit = |id: NodeId| id + 1 - design.nodes[id].unit as usize;
    let own = |canvas: &Canvas| {
        let (id, node) = (canvas.placed[0].node, &design.nodes[canvas.placed[0].node]);
        let stage = canvas.placed.len() > 2 && !node.is_two_pin() && node.role != Role::Connector;
        (node.role.is_ic() || stage || node.ports.len() > 8 && node.role != Role::Connector)
            .then(|| Topic::Around(first_unit(id)))
    };
    let powers = |canvas: &Canvas| {
        let supplies = canvas.islands.iter().map(|island| &design.nets[island.net]).filter(|net| !net.is_ground());
        supplies.filter_map(|net| net.flag).contains(&canvas.placed[0].node)
    };
    let chips: Vec<Option<Topic>> = clusters.iter().map(own).collect();
    let topic = |(canvas, chip): (&Canvas, &Option<Topic>)| {
        let seed = &design.nodes[canvas.placed[0].node];
        let signals = canvas.islands.iter().map(|island| island.net).filter(|&net| design.nets[net].is_signal());
        let neighbours = signals.flat_map(|net| design.nets[net].ports.iter().map(|&(id, _)| id));
        let mut served = seed.decouples.map(|(host, _)| host).into_iter().chain(neighbours);
        let served = served.find_map(|id| chips[home[id]].filter(|_| design.nodes[id].group == seed.group));
        let self_contained = canvas.tags.iter().all(|tag| !design.nets[canvas.islands[tag.island].net].is_signal());
        chip.unwrap_or(match seed.role {
            Role::Mechanical => Topic::Mechanical,
            Role::Connector if design.only_rails(seed) && !seed.is_outlet() && powers(canvas) => Topic::Power,
            Role::Connector if canvas.placed.len() == 1 && seed.is_inlet() => Topic::Inputs,
            Role::Connector if canvas.placed.len() == 1 => Topic::Connectors,
            _ if seed.decouples.is_none() && (design.only_rails(seed) || self_contained) => Topic::Power,
            Role::Connector => Topic::Connectors,
            _ => served.unwrap_or(Topic::Other),
        })
    };
    let mut topics: Vec<Topic> = clusters.iter().zip(&chips).map(topic).collect();
    // A small circuit reads best as one drawing.
    if design.nodes.len() <= 24 && chips.iter().flatten().all_equal() && design.nodes.iter().all(|node| node.group == 0)
    {
        topics.fill(Topic::Whole);
    }
    topics
}

/// Inlets, then the circuit, then outlets, then what only hangs on the rails.
fn reading_order(design: &Design, canvas: &Canvas) -> (u8, NodeId) {
    let (id, node) = (canvas.placed[0].node, &design.nodes[canvas.placed[0].node]);
    let faces_right = node.ports.iter().any(|port| canvas.placed[0].pose.dir(port.out) == Dir::Right);
    let rank = match node.role {
        _ if node.converts_power() => 1,
        Role::Battery => 0,
        Role::Connector if faces_right => 0,
        Role::Connector => 4,
        _ if design.only_rails(node) => 6 + u8::from(node.is_two_pin()),
        _ if node.is_two_pin() => 3,
        _ => 2,
    };
    (rank, id)
}

fn title(design: &Design, member: &Node, topic: Topic) -> String {
    let own = match topic {
        Topic::Whole => String::new(),
        Topic::Power => "Power".into(),
        Topic::Inputs => "Inputs".into(),
        Topic::Connectors => "Connectors".into(),
        Topic::Other => "Other parts".into(),
        Topic::Mechanical => MECHANICAL.into(),
        Topic::Around(id) => {
            let part = design.nodes[id].part;
            format!("{} ({})", part.value.chars().take(32).collect::<String>(), part.reference)
        }
    };
    member.part.block.iter().map(|name| spoken(name)).chain((!own.is_empty()).then_some(own)).join(" / ")
}

/// `USB port` for `usb_port`.
fn spoken(name: &str) -> String {
    const INITIALS: [&str; 24] = [
        "adc", "can", "cpu", "dac", "dc", "esd", "fpga", "gpio", "i2c", "i2s", "imu", "io", "jtag", "lcd", "ldo",
        "led", "mcu", "pwm", "rf", "rtc", "spi", "swd", "uart", "usb",
    ];
    let is_code = |word: &str| word.contains(|letter: char| letter.is_ascii_digit());
    let word = |word: &str| {
        if INITIALS.contains(&word) || word.len() == 1 && word != "a" || is_code(word) && word.len() < 12 {
            word.to_uppercase()
        } else {
            word.to_owned()
        }
    };
    let words = name.split(['_', ' ', '\n']).filter(|word| !word.is_empty()).map(word).join(" ");
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn add_notes(blocks: &mut Vec<Block>, notes: &BTreeMap<String, String>) {
    let key = |name: &str| name.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase();
    let mut loose = Vec::new();
    for (name, note) in notes.iter().filter(|(_, note)| !note.trim().is_empty()) {
        let wanted = key(name);
        let find = |fits: &dyn Fn(&str) -> bool| {
            blocks.iter().position(|block| block.title.split(" / ").any(|own| fits(&key(own))))
        };
        // A subcircuit that is used twice is numbered.
        let found = find(&|own| own == wanted)
            .or_else(|| find(&|own| own.trim_end_matches(|c: char| c.is_ascii_digit()) == wanted));
        match found {
            Some(index) => blocks[index].notes.push(note.clone()),
            None if wanted.is_empty() => loose.push(note.clone()),
            None => loose.push(format!("{}: {note}", spoken(name))),
        }
    }
    if !loose.is_empty() {
        blocks.push(Block { title: "Notes".into(), notes: loose, clusters: Vec::new() });
    }
}
