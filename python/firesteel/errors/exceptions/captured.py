"""PySpark keeps the JVM's errors here. With no JVM they are the common classes."""

from firesteel.errors import *  # noqa: F403
from firesteel.errors import PySparkException

CapturedException = PySparkException
