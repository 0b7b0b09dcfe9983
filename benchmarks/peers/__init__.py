"""The same jobs, written for each engine that `benchmarks/compare.py` times.

A job is a function that takes the engine's connection and the inputs, does its set-up, and returns
the function that is timed. That returns a number, by which the engines' answers are compared.
"""
