"""Starts a worker. Its standard input is the socket to the driver."""

from firesteel.worker import process

process.main()
