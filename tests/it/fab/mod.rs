mod bom;
mod export;
mod package;
