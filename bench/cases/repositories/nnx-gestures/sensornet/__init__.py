"""Recognises gestures from a wrist sensor."""
