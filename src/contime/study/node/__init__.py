"""The Neural ODE half of the study."""
