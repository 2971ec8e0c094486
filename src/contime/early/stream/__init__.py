"""The parts of a `Stream`: reading a push, one live series, the state file and its saving."""
