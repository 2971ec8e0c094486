"""The claims of the Neural ODE paper, each with the test that decides it."""
