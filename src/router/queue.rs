//! The open list of a search: buckets half a pitch wide, which are several times quicker than a heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const BUCKETS_PER_PITCH: f32 = 2.0;
const BUCKETS: usize = 1 << 17;

/// Gives the cheapest entry first, to within a bucket; among equals, the newest.
pub struct Queue {
    /// Each bucket's newest link, counted from 1.
    heads: Vec<u32>,
    /// The next link, the cost and the entry.
    links: Vec<(u32, f32, u32)>,
    /// No bucket outside this range holds anything.
    first: usize,
    end: usize,
    /// Costs past the last bucket, by their bits.
    beyond: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Default for Queue {
    fn default() -> Self {
        Self { heads: vec![0; BUCKETS], links: Vec::new(), first: BUCKETS, end: 0, beyond: BinaryHeap::new() }
    }
}

impl Queue {
    pub fn clear(&mut self) {
        self.heads.get_mut(self.first..self.end).unwrap_or_default().fill(0);
        (self.first, self.end) = (BUCKETS, 0);
        self.links.clear();
        self.beyond.clear();
    }

    /// `cost` must not be negative.
    #[inline(always)]
    pub fn push(&mut self, cost: f32, entry: u32) {
        let bucket = (cost * BUCKETS_PER_PITCH) as u32 as usize;
        let Some(head) = self.heads.get_mut(bucket) else { return self.beyond.push(Reverse((cost.to_bits(), entry))) };
        self.links.push((*head, cost, entry));
        *head = self.links.len() as u32;
        (self.first, self.end) = (self.first.min(bucket), self.end.max(bucket + 1));
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<(f32, u32)> {
        while self.first < self.end {
            if let Some(link) = self.heads[self.first].checked_sub(1) {
                let (next, cost, entry) = self.links[link as usize];
                self.heads[self.first] = next;
                return Some((cost, entry));
            }
            self.first += 1;
        }
        self.beyond.pop().map(|Reverse((cost, entry))| (f32::from_bits(cost), entry))
    }
}
