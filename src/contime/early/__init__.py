"""Early classification of irregular time series."""
