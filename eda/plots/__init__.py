"""Figures and the page of a run. Matplotlib loads only when one is asked for."""
