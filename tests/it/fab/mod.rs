mod bom;
mod package;
