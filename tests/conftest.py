import gc
import os
import platform

# The tests run side by side, so threads inside NumPy's libraries would only fight for the cores.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

# A last digit can turn a seeded run, so every x86 processor is held to the same AVX2 arithmetic.
if platform.machine() == "x86_64":
    os.environ.setdefault("OPENBLAS_CORETYPE", "Haswell")
    os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")

# In pytest's workers, glibc keeps freed memory. Mapping it again for each matrix slows a fit.
os.environ.setdefault("MALLOC_TOP_PAD_", str(2**27))

# Most objects belong to modules and tests, and live to the end. Looking at them often is wasted.
gc.set_threshold(50_000, 10, 100)
