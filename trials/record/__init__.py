"""How a trial's record is written, cached and replayed. Services decide what goes into it."""
