mod bench;
mod execute;
mod limits;
mod text;
