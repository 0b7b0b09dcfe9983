"""The options of format("ignite") are checked before pyignite or a cluster is needed."""

import sys

import pytest
from firesteel.errors import IllegalArgumentException, PySparkImportError

GOOD = {"addresses": "127.0.0.1:1", "table": "t"}


@pytest.fixture(autouse=True)
def without_pyignite(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyignite", None)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"config": "ignite.xml", "addresses": None}, "Spring.*`addresses`"),
        ({"addresses": None}, "`addresses` must list"),
        ({"addresses": "127.0.0.1:70000"}, "`addresses` must list"),
        ({"addresses": "ignite://me:secret@127.0.0.1"}, "`addresses` must list"),
        ({"address": "127.0.0.1:2"}, "under two names"),
        ({"table": None}, "Name the Ignite table"),
        ({"pasword": "secret"}, "no option `pasword`"),
        ({"password": "secret"}, "together"),
        ({"streamerAllowOverwrite": "yes"}, "true or false"),
        ({"pageSize": 0}, "above 0"),
        ({"ssl": False, "sslCaFile": "ca.pem"}, "needs TLS"),
        ({"sslKeyPassword": "secret"}, "sslCertFile"),
        ({"createTableParameters": 'backups=1"; --'}, "must be like"),
    ],
)
def test_a_bad_option_is_named(spark, change, message):
    for action in (spark.read.load, spark.range(1).write.save):
        with pytest.raises(IllegalArgumentException, match=message) as caught:
            action(format="ignite", **GOOD | change)
        assert "secret" not in str(caught.value)


def test_the_missing_client_is_named(spark):
    with pytest.raises(PySparkImportError, match="pip install pyignite"):
        spark.read.load(format="ignite", **GOOD)
