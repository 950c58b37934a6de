//! The symbols, or the footprints, of several indexes under one numbering.

use super::entry::{Entry, Kind};
use super::index::Index;
use super::words;
use crate::Result;

#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub kind: Kind,
    pub indexes: &'a [Index],
}

impl<'a> Shelf<'a> {
    /// Each index with the number of its first entry.
    fn numbered(self) -> impl Iterator<Item = (usize, &'a Index)> {
        let place = move |next: &mut usize, index: &'a Index| {
            *next += index.len(self.kind);
            Some((*next - index.len(self.kind), index))
        };
        self.indexes.iter().scan(0, place)
    }

    fn locate(self, number: usize) -> (&'a Index, usize) {
        let (first, index) = self.numbered().take_while(|(first, _)| *first <= number).last().expect("an index");
        (index, number - first)
    }

    pub fn len(self) -> usize {
        self.indexes.iter().map(|index| index.len(self.kind)).sum()
    }

    pub fn id(self, number: usize) -> &'a str {
        let (index, number) = self.locate(number);
        index.id(self.kind, number)
    }

    pub fn entry(self, number: usize) -> Entry {
        let (index, number) = self.locate(number);
        index.entry(self.kind, number)
    }

    /// The entry's own text, as in its library.
    pub fn text(self, number: usize) -> Result<String> {
        self.locate(number).0.text(self.entry(number).text)
    }

    pub fn number(self, id: &str) -> Option<usize> {
        self.numbered().find_map(|(first, index)| Some(first + index.number(self.kind, id)?))
    }

    pub fn find(self, id: &str) -> Option<Entry> {
        Some(self.entry(self.number(id)?))
    }

    pub fn ids_from(self, prefix: &str) -> impl Iterator<Item = (usize, &'a str)> {
        self.numbered().flat_map(move |(first, index)| {
            index.numbers_from(self.kind, prefix).map(move |number| (first + number, index.id(self.kind, number)))
        })
    }

    /// The entries whose ids fit a pattern with `*` and `?`.
    pub fn fitting(self, pattern: &str) -> impl Iterator<Item = usize> {
        let fixed = pattern.split(['*', '?']).next().unwrap_or_default();
        self.ids_from(fixed).filter(move |(_, id)| words::fits(pattern, id)).map(|(number, _)| number)
    }

    pub fn terms_from(self, prefix: &str) -> impl Iterator<Item = &'a str> {
        self.indexes.iter().flat_map(move |index| index.terms_from(self.kind, prefix))
    }

    pub fn postings(self, term: &str) -> impl Iterator<Item = (usize, f32)> {
        self.numbered().flat_map(move |(first, index)| {
            index.postings(self.kind, term).map(move |(number, weight)| (first + number, weight))
        })
    }

    pub fn knows(self, term: &str) -> bool {
        self.postings(term).next().is_some()
    }
}
