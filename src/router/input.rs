//! A board's text, read together with its rules.

use super::scene::{Pours, Scene};
use crate::Result;
use crate::kicad::board::{Board, Rules};
use crate::kicad::sexpr::Node;

pub struct Input<'a> {
    pub text: &'a str,
    pub root: Node<'a>,
    pub board: Board,
    pub rules: Rules,
}

impl<'a> Input<'a> {
    pub fn read(text: &'a str, project: &str, custom_rules: &str) -> Result<Self> {
        let root = Board::root(text)?;
        let board = Board::read(&root)?;
        let rules = Rules::read(&board, &root, project, custom_rules)?;
        Ok(Self { text, root, board, rules })
    }

    pub fn scene(&self, pours: Pours) -> Result<Scene<'_>> {
        Scene::new(&self.board, &self.rules, pours)
    }
}
