"""The figures of the Neural ODE study, drawn from figure-data alone."""
