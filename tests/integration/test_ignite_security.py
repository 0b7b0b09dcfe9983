"""format("ignite") against a node that wants TLS, a client's certificate and a password."""

import socket
import ssl
import subprocess
import traceback

import pytest
from firesteel.errors import PySparkException
from ignite_node import HOST, STORE_PASSWORD, ignite_node
from pyignite import Client

pytestmark = pytest.mark.filterwarnings("ignore:ssl.PROTOCOL_TLSv1_2")  # from pyignite

PASSWORD = "pässword-of-the-test"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")

    def run(command):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    for name in ("node", "client", "stranger"):
        run(
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name} "
            f"-addext subjectAltName=IP:{HOST} -keyout {name}.key -out {name}.pem "
            f"-passout pass:{STORE_PASSWORD}"
        )
    run(
        "openssl pkcs12 -export -in node.pem -inkey node.key -out node.p12 "
        f"-passin pass:{STORE_PASSWORD} -passout pass:{STORE_PASSWORD}"
    )
    run(
        "keytool -importcert -noprompt -file client.pem -keystore node.p12 "
        f"-storepass {STORE_PASSWORD}"
    )
    return folder


@pytest.fixture(scope="module")
def options(keys):
    files = {"sslCaFile": "node.pem", "sslCertFile": "client.pem", "sslKeyFile": "client.key"}
    files = {name: str(keys / file) for name, file in files.items()}
    with ignite_node(megabytes=128, key_store=keys / "node.p12") as address:
        client = Client(
            username="ignite",
            password="ignite",  # that of a new cluster
            use_ssl=True,
            ssl_cert_reqs=ssl.CERT_REQUIRED,
            ssl_ca_certfile=files["sslCaFile"],
            ssl_certfile=files["sslCertFile"],
            ssl_keyfile=files["sslKeyFile"],
            ssl_keyfile_password=STORE_PASSWORD,
        )
        with client.connect(HOST, int(address.split(":")[1])):
            list(client.sql(f"CREATE USER \"writer\" WITH PASSWORD '{PASSWORD}'"))
        login = {"username": "writer", "password": PASSWORD, "sslKeyPassword": STORE_PASSWORD}
        yield {"addresses": address, "table": "guarded", **files, **login}


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield held.getsockname()[1]


def test_a_round_trip_past_a_node_that_is_down(spark, options, closed_port, capsys):
    options = options | {"addresses": f"{HOST}:{closed_port}, {options['addresses']}"}
    writer = spark.range(5).selectExpr("id", "id * id n").write.format("ignite").options(**options)
    writer.option("primaryKeyFields", "id").save()
    reader = spark.read.format("ignite").options(**options)
    df = reader.load().where("id > 2")
    assert sorted(row.N for row in df.collect()) == [9, 16]
    df.explain(True)
    shown = capsys.readouterr().out + repr([df, reader, writer])
    assert PASSWORD not in shown and STORE_PASSWORD not in shown


NO_CLIENT = dict.fromkeys(["sslCertFile", "sslKeyFile", "sslKeyPassword"])


@pytest.mark.parametrize(
    "change, message",
    [
        ({"password": PASSWORD + "!"}, "refused to log in"),
        ({"username": None, "password": None}, "refused to log in"),
        ({"sslCaFile": "stranger.pem"}, "certificate was refused"),
        ({"sslCaFile": None, **NO_CLIENT}, "certificate was refused"),
        ({"addresses": "127.1:{port}"}, "not valid for '127.1'"),  # the same node by another name
        (NO_CLIENT, "sslCertFile"),
        ({"sslCertFile": "stranger.pem", "sslKeyFile": "stranger.key"}, "sslCertFile"),
        ({"sslKeyPassword": None}, "sslKeyPassword"),
        ({"sslCaFile": "absent.pem"}, "sslCaFile"),
        ({"sslCaFile": None, "ssl": False, **NO_CLIENT}, "set the option `ssl` to true"),
    ],
)
def test_a_refusal_names_its_cause_and_no_password(
    spark, keys, options, change, message, monkeypatch
):
    monkeypatch.chdir(keys)
    options = options | change | {"port": options["addresses"].split(":")[1]}
    options["addresses"] = options["addresses"].format(port=options.pop("port"))
    with pytest.raises(PySparkException, match=message) as caught:
        spark.read.format("ignite").options(**options).load()
    shown = "".join(traceback.format_exception(caught.value))
    assert PASSWORD not in shown and STORE_PASSWORD not in shown
