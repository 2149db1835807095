"""Git: the program for every write, libgit2 for small reads."""
