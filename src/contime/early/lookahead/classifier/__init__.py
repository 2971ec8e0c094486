"""The classifier of `lookahead`: boosted trees and ridge regression, calibrated over time."""
