"""The variables, their levels and names, and which points are feasible."""
