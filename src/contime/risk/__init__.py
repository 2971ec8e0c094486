"""Rolling risk: at any time in a stay, the probability of an event soon after, and alarms on it."""
