# One target folder, outside the checkout, serves every checkout and CI.
export CARGO_TARGET_DIR ?= $(HOME)/.cache/firesteel/target
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
PYTHON ?= python3

.PHONY: build quick demo test test-integration check bench

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet "pip>=25.1"
	.venv/bin/pip install --quiet --group dev
	touch $@

# Bytecode is made here, as pip makes it for a wheel, so that the start takes as long as a user's.
build: .venv/ready
	.venv/bin/maturin develop --release --locked
	.venv/bin/python -m compileall -q python

# Leaves our own crate unoptimised, so that an edit is built in seconds.
quick: .venv/ready
	.venv/bin/maturin develop --release --config profile.release.package.firesteel.opt-level=0

demo: build
	.venv/bin/firesteel submit examples/portfolio.py
	.venv/bin/firesteel submit examples/casino.py
	.venv/bin/firesteel submit examples/csv_report.py

test: build
	.venv/bin/pytest -q

test-integration: build
	.venv/bin/pip install --quiet --group integration
	.venv/bin/pytest -q tests/integration

check: .venv/ready
	cargo fmt --check
	cargo clippy --release --locked -- -D warnings
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

bench: build
	.venv/bin/python benchmarks/compare.py $(ARGS)
