"""The Stop&Hop paper's claims, S1 to S11, and the tests that decide them."""
