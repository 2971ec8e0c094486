"""The kernels at the vector width that this processor would not choose for itself."""

import os
import subprocess
import sys
from pathlib import Path

from contime.early.policy.compiled.simd import LANES

# Numba fixes its target at the first compilation, so the features set after that choose only our
# width. LLVM then splits any vector that is wider than the processor's registers.
RUN = """
import sys, numba, pytest
numba.njit(lambda: 0)()
lanes = int(sys.argv[1])
numba.config.CPU_FEATURES = "+avx512f" if lanes == 16 else "-avx512f"
from contime.early.policy.compiled import simd
assert simd.LANES == lanes
sys.exit(pytest.main(sys.argv[2:]))
"""
CHOSEN = "engines or influences or memory or monitor_decides or stored_embeddings"


def test_the_kernels_pass_their_tests_at_the_other_width(tmp_path):
    names = "test_gru_engine.py", "test_gru_model.py", "test_encoders.py"
    files = [str(Path(__file__).with_name(name)) for name in names]
    options = "-q", "-x", "-p", "no:cacheprovider", "-k", CHOSEN
    done = subprocess.run(
        [sys.executable, "-c", RUN, "8" if LANES == 16 else "16", *options, *files],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
