mod check;
mod discover;
mod init;
