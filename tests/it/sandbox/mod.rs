mod jobs;
mod kicad;
