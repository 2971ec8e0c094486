"""Solving an ODE, and the classifiers that let their input flow along one."""
