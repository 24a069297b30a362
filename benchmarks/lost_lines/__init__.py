"""Measures how many lost lines the gate finds on scans, and how many sound pages it holds."""
