"""Files read and written, a module for each kind."""
