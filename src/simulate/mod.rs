//! ngspice decks.
