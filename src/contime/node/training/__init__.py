"""Training and tuning the classifiers of notes and images."""
