//! kicad-cli.
