"""PyTorch networks and batching that several methods share."""
