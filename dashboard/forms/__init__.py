"""Forms turn what was typed into the plain data that a service takes and checks."""
