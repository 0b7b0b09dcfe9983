"""A PyFlink job over the table that write.py made, which it takes as Arrow on standard input.

PyFlink pins older versions of cloudpickle and pyarrow, so it needs an environment of its own:

    python3.11 -m venv flink && flink/bin/pip install "apache-flink==2.3.*"
    firesteel tables arrow iot_data | flink/bin/python examples/shared_tables/flink_job.py
"""

import os
import sys

import pyarrow as pa
from pyflink.table import EnvironmentSettings, TableEnvironment

# The job runs in a cluster inside this process, which no other machine should reach.
ADDRESSES = [
    "jobmanager.bind-host",
    "jobmanager.rpc.address",
    "rest.address",
    "rest.bind-address",
    "taskmanager.bind-host",
    "taskmanager.host",
]
# Otherwise PyFlink serves Python functions from this process, on every address.
os.environ["_python_worker_execution_mode"] = "process"

readings = pa.ipc.open_stream(sys.stdin.buffer).read_pandas()

flink = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
for key in ADDRESSES:
    flink.get_config().set(key, "127.0.0.1")
flink.get_config().set("parallelism.default", "1")

flink.create_temporary_view("iot_data", flink.from_pandas(readings))
result = flink.execute_sql(
    "SELECT site, count(*), max(temperature), min(battery) FROM iot_data GROUP BY site"
)
with result.collect() as rows:
    for site, devices, hottest, battery in sorted(map(tuple, rows)):
        print(f"{site}: {devices} devices, hottest {hottest}, lowest battery {battery}")
