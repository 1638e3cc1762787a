"""Optimise a program in another language, which reads bits and prints a value.

The command line does the same with: walsh-eda run --command "awk -f examples/stripes.awk" --n 16
"""

from pathlib import Path

import eda
from problems import Program

stripes = Program(["awk", "-f", Path(__file__).with_name("stripes.awk")])
print(eda.maximize(stripes, 16, seed=0, workers=2, timeout=60))
