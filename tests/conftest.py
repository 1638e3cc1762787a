import gc
import os

# The tests run side by side, so threads inside NumPy's libraries would only fight for the cores.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

# In pytest's workers, glibc keeps freed memory. Mapping it again for each matrix slows a fit.
os.environ.setdefault("MALLOC_TOP_PAD_", str(2**27))

# Most objects belong to modules and tests, and live to the end. Looking at them often is wasted.
gc.set_threshold(50_000, 10, 100)
