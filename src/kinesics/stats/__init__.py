"""Chance levels, tests over groups and false discovery control, for any measure."""
