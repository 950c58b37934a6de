mod jobs;
mod kicad;
mod life;
