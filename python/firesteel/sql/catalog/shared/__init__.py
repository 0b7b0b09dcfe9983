"""Shared tables in a session: finding them, fitting rows to them and committing those."""
