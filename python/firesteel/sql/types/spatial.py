"""Holders of shapes in well-known binary form. No column type holds them."""

from typing import Self


class _Shape:
    def __init__(self, wkb: bytes, srid: int) -> None:
        self.wkb = wkb
        self.srid = srid

    @classmethod
    def fromWKB(cls, wkb: bytes, srid: int) -> Self:
        """A shape from its bytes and the id of its reference system."""
        return cls(wkb, srid)

    def getBytes(self) -> bytes:
        """The shape in well-known binary form."""
        return self.wkb

    def getSrid(self) -> int:
        """The id of the spatial reference system."""
        return self.srid

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.wkb, self.srid))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.wkb!r}, {self.srid})"


class Geometry(_Shape):
    """A shape on a plane."""


class Geography(_Shape):
    """A shape on the globe."""
