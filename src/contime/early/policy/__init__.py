"""Train and run Stop&Hop's network: an encoder, a classifier and a halting policy."""
