//! The DC solution of a small network of piecewise-linear elements.

/// Keeps a node that nothing holds from making the matrix singular.
const LEAK: f64 = 1e-10;
const MAX_ROUNDS: usize = 60;

#[derive(Debug, Clone, Copy)]
pub enum Node {
    Free(usize),
    Fixed(f64),
}

#[derive(Debug, Clone, Copy)]
pub enum Law {
    Resistor {
        ohms: f64,
    },
    Diode {
        knee: f64,
        ohms: f64,
    },
    /// `sign` is 1 for NPN and N-channel and -1 for their complements. Past `threshold` the control draws
    /// `input` siemens and the channel carries `gain` siemens, until it is down to `ohms`.
    Transistor {
        control: Node,
        sign: f64,
        threshold: f64,
        input: f64,
        gain: f64,
        ohms: f64,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Element {
    pub from: Node,
    pub to: Node,
    pub law: Law,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Off,
    /// A transistor that limits its current.
    Active,
    On,
}

pub struct Solution {
    volts: Vec<f64>,
    /// Whether each node has a conducting path to a fixed one.
    held: Vec<bool>,
    pub states: Vec<State>,
}

/// A current from one node to another of `siemens` × (`plus` - `minus` - `offset`).
struct Flow {
    from: Node,
    to: Node,
    plus: Node,
    minus: Node,
    siemens: f64,
    offset: f64,
}

impl Element {
    /// The main current first, then that of a base.
    fn flows(&self, state: State) -> [Option<Flow>; 2] {
        let Self { from, to, law } = *self;
        let own = |ohms: f64, offset| Some(Flow { from, to, plus: from, minus: to, siemens: 1.0 / ohms, offset });
        match (law, state) {
            (Law::Resistor { ohms }, _) => [own(ohms, 0.0), None],
            (_, State::Off) => [None, None],
            (Law::Diode { knee, ohms }, _) => [own(ohms, knee), None],
            (Law::Transistor { control, sign, threshold, input, gain, ohms }, _) => {
                let controlled =
                    |from, siemens| Flow { from, to, plus: control, minus: to, siemens, offset: sign * threshold };
                let main = if state == State::On { own(ohms, 0.0) } else { Some(controlled(from, gain)) };
                [main, (input > 0.0).then(|| controlled(control, input))]
            }
        }
    }
}

impl Solution {
    fn at(&self, node: Node) -> f64 {
        match node {
            Node::Free(index) => self.volts[index],
            Node::Fixed(volts) => volts,
        }
    }

    /// The voltage of a node, unless it floats.
    pub fn voltage(&self, node: Node) -> Option<f64> {
        (!matches!(node, Node::Free(index) if !self.held[index])).then(|| self.at(node))
    }

    /// The current through an element, and into its base.
    pub fn currents(&self, element: &Element, state: State) -> [f64; 2] {
        element.flows(state).map(|flow| {
            flow.map_or(0.0, |flow| flow.siemens * (self.at(flow.plus) - self.at(flow.minus) - flow.offset))
        })
    }

    fn wanted(&self, element: &Element, state: State) -> State {
        let across = self.at(element.from) - self.at(element.to);
        let margin = if state == State::Off { 1e-6 } else { -1e-6 };
        match element.law {
            Law::Resistor { .. } => State::On,
            Law::Diode { knee, .. } => {
                if across > knee + margin {
                    State::On
                } else {
                    State::Off
                }
            }
            Law::Transistor { control, sign, threshold, gain, ohms, .. } => {
                let drive = sign * (self.at(control) - self.at(element.to)) - threshold;
                match state {
                    _ if drive <= margin => State::Off,
                    State::Off => State::On,
                    _ if sign * across / ohms > gain * drive => State::Active,
                    _ => State::On,
                }
            }
        }
    }
}

fn node_voltages(size: usize, elements: &[Element], states: &[State]) -> Vec<f64> {
    let mut rows = vec![vec![0.0; size + 1]; size];
    rows.iter_mut().enumerate().for_each(|(index, row)| row[index] = LEAK);
    for flow in elements.iter().zip(states).flat_map(|(element, state)| element.flows(*state)).flatten() {
        for (end, siemens) in [(flow.from, flow.siemens), (flow.to, -flow.siemens)] {
            let Node::Free(row) = end else { continue };
            rows[row][size] += siemens * flow.offset;
            for (node, weight) in [(flow.plus, siemens), (flow.minus, -siemens)] {
                match node {
                    Node::Free(column) => rows[row][column] += weight,
                    Node::Fixed(volts) => rows[row][size] -= weight * volts,
                }
            }
        }
    }
    for column in 0..size {
        let best = (column..size).max_by(|&a, &b| rows[a][column].abs().total_cmp(&rows[b][column].abs()));
        rows.swap(column, best.unwrap_or(column));
        let pivot = std::mem::take(&mut rows[column]);
        for row in rows.iter_mut().filter(|row| row.get(column).is_some_and(|value| *value != 0.0)) {
            let factor = row[column] / pivot[column];
            row.iter_mut().zip(&pivot).skip(column).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        rows[column] = pivot;
    }
    rows.iter().enumerate().map(|(index, row)| row[size] / row[index]).collect()
}

fn held_nodes(size: usize, elements: &[Element], states: &[State]) -> Vec<bool> {
    let mut held = vec![false; size];
    let flows: Vec<_> =
        elements.iter().zip(states).flat_map(|(element, state)| element.flows(*state)).flatten().collect();
    loop {
        let is_held = |node| !matches!(node, Node::Free(index) if !held[index]);
        let ends =
            flows.iter().filter(|flow| is_held(flow.from) != is_held(flow.to)).flat_map(|flow| [flow.from, flow.to]);
        let reached: Vec<_> =
            ends.filter_map(|node| if let Node::Free(index) = node { Some(index) } else { None }).collect();
        if reached.is_empty() {
            return held;
        }
        reached.into_iter().for_each(|index| held[index] = true);
    }
}

/// Nothing when the network has no steady state, as an oscillator has none.
pub fn solve(size: usize, elements: &[Element]) -> Option<Solution> {
    let start = |element: &Element| if matches!(element.law, Law::Resistor { .. }) { State::On } else { State::Off };
    let mut solution = Solution { volts: Vec::new(), held: Vec::new(), states: elements.iter().map(start).collect() };
    for round in 0..MAX_ROUNDS {
        solution.volts = node_voltages(size, elements, &solution.states);
        let wanted = elements.iter().zip(&solution.states).map(|(element, state)| solution.wanted(element, *state));
        let changes: Vec<_> = wanted.enumerate().filter(|(index, state)| solution.states[*index] != *state).collect();
        if changes.is_empty() {
            solution.held = held_nodes(size, elements, &solution.states);
            return solution.volts.iter().all(|volts| volts.is_finite()).then_some(solution);
        }
        // Changing everything at once is quick but can cycle; one change at a time breaks the cycle.
        let count = if round < 8 { changes.len() } else { 1 };
        changes.into_iter().take(count).for_each(|(index, state)| solution.states[index] = state);
    }
    None
}
