"""A comparison as one page and as figures for a paper."""
