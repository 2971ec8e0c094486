"""The report's chapter on the Neural ODE paper. Every number in it is read from the results."""
