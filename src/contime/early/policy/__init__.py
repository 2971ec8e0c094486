"""The GRU-D encoder, classifier and halting policies that four of the methods share."""
