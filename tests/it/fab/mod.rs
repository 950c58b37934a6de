//! Files to order the board.
