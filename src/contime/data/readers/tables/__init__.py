"""Reading the tables of observations, attributes, labels and notes."""
