"""Rounds of experiments whose only state is a spreadsheet."""
