"""The folders of shared tables, and their writers' lock. The core reads and writes their files."""

from firesteel._store.places import (
    DATABASE,
    SETTING,
    VARIABLE,
    Place,
    Store,
    chosen_by_program,
    is_name,
)

__all__ = ["DATABASE", "SETTING", "VARIABLE", "Place", "Store", "chosen_by_program", "is_name"]
