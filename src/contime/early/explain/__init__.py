"""Explaining an early classifier's decisions."""
