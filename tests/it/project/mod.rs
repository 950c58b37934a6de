//! Existing KiCad projects.
