mod bom;
mod package;
mod export;
