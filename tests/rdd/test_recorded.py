import json

import pytest

from .recorded_cases import CASES, RECORD

EXPECTED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("name", CASES)
def test_gives_sparks_result(sc, name):
    assert repr(CASES[name](sc)) == EXPECTED[name]
