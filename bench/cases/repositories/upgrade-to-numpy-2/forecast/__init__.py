"""Short-term forecasts of electrical load."""
