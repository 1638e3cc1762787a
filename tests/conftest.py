import os

# The tests run side by side, so threads inside NumPy's libraries would only fight for the cores.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
