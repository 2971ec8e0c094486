"""The parts of the `lookahead` method; docs/methods/lookahead.md has the equations."""
