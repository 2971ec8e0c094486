"""Vector fields, their solvers, and the classifiers built on them."""
