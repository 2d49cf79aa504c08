"""ECG classification."""
