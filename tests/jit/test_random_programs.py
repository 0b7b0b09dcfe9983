from collections import Counter

import pytest
from firesteel.jit.policy import IS_SUPPORTED

from .compare import check


@pytest.mark.skipif(not IS_SUPPORTED, reason="this Python's bytecode is not compiled")
def test_random_programs_match_cpython_and_most_run_compiled():
    outcomes = Counter(map(check, range(600)))
    assert outcomes["compiled"] > 500
    assert outcomes["raised"] > 0
