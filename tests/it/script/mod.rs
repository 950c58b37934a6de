mod execute;
mod limits;
mod text;
