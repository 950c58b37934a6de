//! Gives each label one of its places, so that none overlap and all together are as near their parts as can be.

use itertools::Itertools;

use super::place::plane::Area;

/// Between two labels, so that they do not read as one.
pub const LABEL_GAP: f32 = 0.15;
/// What it costs to have no place.
const UNPLACED: f32 = 12.0;
const ROUNDS: usize = 3;
/// How many better places a label tries to win from its neighbours in a round.
const TRIES: usize = 30;

#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub area: Area,
    pub upright: bool,
    pub back: bool,
}

impl Place {
    fn crowds(&self, other: &Self) -> bool {
        self.back == other.back && self.area.grown(LABEL_GAP).meets(&other.area)
    }
}

/// The places that are open to a label with their costs, the cheapest first.
pub type Choices = Vec<(f32, Place)>;

struct Allotment<'a> {
    choices: &'a [Choices],
    /// By label: those that it could meet.
    rivals: Vec<Vec<usize>>,
    chosen: Vec<Option<(f32, Place)>>,
}

/// Each label in turn takes its best free place. Then those that fared badly push neighbours aside, if that is better on the whole.
pub fn allot(choices: &[Choices]) -> Vec<Option<Place>> {
    let reach = |own: &Choices| Area::around(own.iter().map(|(_, place)| place.area.grown(LABEL_GAP)));
    let (reaches, all) = (choices.iter().map(reach).collect_vec(), 0..choices.len());
    let meet = |a: usize, b: usize| a != b && reaches[a].zip(reaches[b]).is_some_and(|(a, b)| a.meets(&b));
    let rivals = all.clone().map(|label| all.clone().filter(|&other| meet(label, other)).collect()).collect();
    let mut allotment = Allotment { choices, rivals, chosen: vec![None; choices.len()] };
    all.clone().for_each(|label| allotment.settle(label));
    for _ in 0..ROUNDS {
        all.clone().for_each(|label| allotment.contend(label));
    }
    allotment.chosen.into_iter().map(|chosen| Some(chosen?.1)).collect()
}

impl Allotment<'_> {
    fn cost(&self, label: usize) -> f32 {
        self.chosen[label].map_or(UNPLACED, |(cost, _)| cost)
    }

    fn in_the_way(&self, label: usize, place: Place) -> impl Iterator<Item = usize> {
        let crowds = move |&other: &usize| self.chosen[other].is_some_and(|(_, theirs)| place.crowds(&theirs));
        self.rivals[label].iter().copied().filter(crowds)
    }

    fn settle(&mut self, label: usize) {
        let is_free = |(_, place): &(f32, Place)| self.in_the_way(label, *place).next().is_none();
        self.chosen[label] = self.choices[label].iter().copied().find(is_free);
    }

    fn contend(&mut self, label: usize) {
        let now = self.cost(label);
        let better = self.choices[label].iter().take_while(|(cost, _)| *cost < now - 0.05);
        let distinct = better.unique_by(|(_, place)| [place.area.left, place.area.top].map(|mm| (mm / 0.6) as i32));
        for &(cost, place) in distinct.take(TRIES) {
            let ousted = self.in_the_way(label, place).collect_vec();
            if ousted.len() > 2 {
                continue;
            }
            let touched = || ousted.iter().copied().chain([label]);
            let before = touched().map(|each| (each, self.chosen[each])).collect_vec();
            let spent: f32 = touched().map(|each| self.cost(each)).sum();
            ousted.iter().for_each(|&other| self.chosen[other] = None);
            self.chosen[label] = Some((cost, place));
            ousted.iter().for_each(|&other| self.settle(other));
            if touched().map(|each| self.cost(each)).sum::<f32>() < spent - 0.05 {
                return;
            }
            before.into_iter().for_each(|(each, chosen)| self.chosen[each] = chosen);
        }
    }
}
