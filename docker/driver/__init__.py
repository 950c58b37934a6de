"""Runs a SKiDL script strictly and returns its circuit. The worker imports `main`."""
