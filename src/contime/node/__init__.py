"""Neural ODE classifiers of text and images, and their baselines."""
