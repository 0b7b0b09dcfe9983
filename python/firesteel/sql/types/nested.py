"""The types that are made of other types."""

import base64
import re
from collections.abc import Iterator
from typing import Any, overload

from firesteel._missing import unsupported
from firesteel.errors import (
    PySparkAssertionError,
    PySparkIndexError,
    PySparkKeyError,
    PySparkTypeError,
    PySparkValueError,
)
from firesteel.sql.quoting import quote_name, quote_text
from firesteel.sql.types.atomic import AtomicType, DataType, StringType

_ESCAPES = str.maketrans({c: "\\" + e for c, e in zip("\n\r\t\f\b\v\a", "nrtfbva", strict=True)})


def _checked(argument: str, value: Any) -> DataType:
    if not isinstance(value, DataType):
        hint = f" Write {value.__name__}(), with parentheses." if isinstance(value, type) else ""
        raise PySparkAssertionError(f"{argument} must be a DataType, not {value!r}.{hint}")
    return value


def _from_json_value(value: Any) -> DataType:
    from firesteel.sql.types.parsing import from_json_value

    return from_json_value(value)


class ArrayType(DataType):
    """A list of values of one type."""

    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType = _checked("elementType", elementType)
        self.containsNull = containsNull

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "ArrayType":
        """The inverse of `jsonValue`."""
        return cls(_from_json_value(json["elementType"]), json["containsNull"])

    def jsonValue(self) -> dict[str, Any]:
        element = self.elementType.jsonValue()
        return {"type": "array", "elementType": element, "containsNull": self.containsNull}

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def toNullable(self) -> "ArrayType":
        """The same type, with nulls allowed at every level."""
        return ArrayType(self.elementType._as_nullable())

    _as_nullable = toNullable

    def __repr__(self) -> str:
        return f"ArrayType({self.elementType!r}, {self.containsNull})"


class MapType(DataType):
    """Values by key. A key is never null."""

    def __init__(
        self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True
    ) -> None:
        self.keyType = _checked("keyType", keyType)
        self.valueType = _checked("valueType", valueType)
        self.valueContainsNull = valueContainsNull

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "MapType":
        """The inverse of `jsonValue`."""
        key, value = _from_json_value(json["keyType"]), _from_json_value(json["valueType"])
        return cls(key, value, json["valueContainsNull"])

    def jsonValue(self) -> dict[str, Any]:
        return {
            "type": "map",
            "keyType": self.keyType.jsonValue(),
            "valueType": self.valueType.jsonValue(),
            "valueContainsNull": self.valueContainsNull,
        }

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def toNullable(self) -> "MapType":
        """The same type, with nulls allowed at every level."""
        return MapType(self.keyType._as_nullable(), self.valueType._as_nullable())

    _as_nullable = toNullable

    def __repr__(self) -> str:
        return f"MapType({self.keyType!r}, {self.valueType!r}, {self.valueContainsNull})"


class StructField(DataType):
    """One named part of a struct, or one column of a schema."""

    def __init__(
        self,
        name: str,
        dataType: DataType,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise PySparkAssertionError(f"A field's name must be a string, not {name!r}.")
        self.name = name
        self.dataType = _checked("dataType", dataType)
        self.nullable = nullable
        self.metadata = metadata or {}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "StructField":
        """The inverse of `jsonValue`."""
        kind = _from_json_value(json["type"])
        return cls(json["name"], kind, json.get("nullable", True), json.get("metadata"))

    @classmethod
    def typeName(cls) -> str:
        raise PySparkTypeError(
            "A StructField has no type name; ask its dataType.", "INVALID_TYPENAME_CALL"
        )

    def jsonValue(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "type": self.dataType.jsonValue(),
            "nullable": self.nullable,
            "metadata": self.metadata,
        }

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def needConversion(self) -> bool:
        return self.dataType.needConversion()

    def toInternal(self, obj: Any) -> Any:
        return self.dataType.toInternal(obj)

    def fromInternal(self, obj: Any) -> Any:
        return self.dataType.fromInternal(obj)

    def __repr__(self) -> str:
        return f"StructField('{self.name}', {self.dataType!r}, {self.nullable})"


class StructType(DataType):
    """Named fields in order: a schema, or the type of a nested row."""

    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields = list(fields or [])
        for field in self.fields:
            if not isinstance(field, StructField):
                raise PySparkAssertionError(f"A StructType takes StructFields, not {field!r}.")
        self.names = [field.name for field in self.fields]

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "StructType":
        """The inverse of `jsonValue`."""
        return cls([StructField.fromJson(field) for field in json["fields"]])

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> "StructType":
        """Appends a field, given whole or by its parts, and returns this struct."""
        if not isinstance(field, StructField):
            if data_type is None:
                raise PySparkValueError(
                    f"The field `{field}` needs a data_type.", "ARGUMENT_REQUIRED"
                )
            kind = _from_json_value(data_type) if isinstance(data_type, str) else data_type
            field = StructField(field, kind, nullable, metadata)
        self.fields.append(field)
        self.names.append(field.name)
        return self

    def fieldNames(self) -> list[str]:
        """The names, in a new list."""
        return list(self.names)

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "struct", "fields": [field.jsonValue() for field in self.fields]}

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self.fields)}>"

    def toDDL(self) -> str:
        """The columns as `CREATE TABLE` takes them."""
        return ",".join(field_ddl(field) for field in self.fields)

    def toNullable(self) -> "StructType":
        """The same type, with nulls allowed at every level."""
        return StructType(
            [StructField(f.name, f.dataType._as_nullable(), True, f.metadata) for f in self.fields]
        )

    _as_nullable = toNullable

    def treeString(self, maxDepth: int = 0) -> str:
        """The text that `printSchema` prints, cut at `maxDepth` levels if that is positive."""
        lines = ["root", *_tree_lines(self, " |", maxDepth if maxDepth > 0 else -1)]
        return "\n".join(lines) + "\n"

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    @overload
    def __getitem__(self, key: str | int) -> StructField: ...
    @overload
    def __getitem__(self, key: slice) -> "StructType": ...
    def __getitem__(self, key: str | int | slice) -> "StructField | StructType":
        if isinstance(key, slice):
            return StructType(self.fields[key])
        if isinstance(key, int):
            if not -len(self) <= key < len(self):
                raise PySparkIndexError(
                    f"There is no field {key} among {len(self)}.", "INDEX_OUT_OF_RANGE"
                )
            return self.fields[key]
        if not isinstance(key, str):
            raise PySparkTypeError(
                f"Fields are found by name, position or slice, not by {type(key).__name__}.",
                "NOT_EXPECTED_TYPE",
            )
        for field in self.fields:
            if field.name == key:
                return field
        raise PySparkKeyError(f"There is no field `{key}` in {self.names}.", "KEY_NOT_EXISTS")

    def __repr__(self) -> str:
        return f"StructType([{', '.join(map(repr, self.fields))}])"


class UserDefinedType(DataType):
    """A Python class that is stored as another type.

    A subclass defines `sqlType`, `module`, `serialize` and `deserialize`, and its values have
    an instance of it as their attribute `__UDT__`.
    """

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def sqlType(cls) -> DataType:
        """The type that values are stored as."""
        raise unsupported(f"{cls.__name__} without its own sqlType()")

    @classmethod
    def module(cls) -> str:
        """The module in which the subclass is found."""
        return cls.__module__

    @classmethod
    def scalaUDT(cls) -> str:
        """The name of Spark's JVM class for this type, if it has one."""
        return ""

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> DataType:
        """The inverse of `jsonValue`."""
        return _from_json_value(json)

    def serialize(self, obj: Any) -> Any:
        """The value of `sqlType` that stands for `obj`."""
        raise unsupported(f"{type(self).__name__} without its own serialize()")

    def deserialize(self, datum: Any) -> Any:
        """The object that a value of `sqlType` stands for."""
        raise unsupported(f"{type(self).__name__} without its own deserialize()")

    def simpleString(self) -> str:
        return "udt"

    def jsonValue(self) -> dict[str, Any]:
        # Files carry this text, so it names the class as Apache Spark would look for it.
        module = re.sub(r"^firesteel\.", "pyspark.", self.module())
        value = {
            "type": "udt",
            "pyClass": f"{module}.{type(self).__name__}",
            "sqlType": self.sqlType().jsonValue(),
        }
        if self.scalaUDT():
            return value | {"class": self.scalaUDT()}
        import cloudpickle

        return value | {"serializedClass": base64.b64encode(cloudpickle.dumps(type(self))).decode()}


def contains_type(kind: DataType, wanted: type | tuple[type, ...]) -> bool:
    """Whether `kind`, or any type inside it, is an instance of `wanted`."""
    return isinstance(kind, wanted) or any(
        contains_type(part, wanted) for _, part, _ in _parts(kind)
    )


def _parts(kind: DataType) -> list[tuple[str, DataType, str]]:
    """The types directly inside `kind`, each with its label and remark in a schema's tree."""

    def remark(name: str, value: bool) -> str:
        return f" ({name} = {str(value).lower()})"

    if isinstance(kind, StructType):
        return [(f.name, f.dataType, remark("nullable", f.nullable)) for f in kind.fields]
    if isinstance(kind, ArrayType):
        return [("element", kind.elementType, remark("containsNull", kind.containsNull))]
    if isinstance(kind, MapType):
        nulls = remark("valueContainsNull", kind.valueContainsNull)
        return [("key", kind.keyType, ""), ("value", kind.valueType, nulls)]
    return []


def _tree_lines(kind: DataType, prefix: str, levels: int) -> Iterator[str]:
    if levels == 0:
        return
    for label, part, remark in _parts(kind):
        if isinstance(part, AtomicType):
            name = part.jsonValue()
        elif isinstance(part, UserDefinedType) and part.simpleString() != "udt":
            name = part.simpleString()
        else:
            name = part.typeName()
        yield f"{prefix}-- {label.translate(_ESCAPES)}: {name}{remark}"
        yield from _tree_lines(part, prefix + "    |", levels - 1)


def type_ddl(kind: DataType) -> str:
    """A type as SQL text that reads back as the same type."""
    if isinstance(kind, StructType):
        return f"STRUCT<{', '.join(field_ddl(field, ': ') for field in kind.fields)}>"
    if isinstance(kind, ArrayType):
        return f"ARRAY<{type_ddl(kind.elementType)}>"
    if isinstance(kind, MapType):
        return f"MAP<{type_ddl(kind.keyType)}, {type_ddl(kind.valueType)}>"
    if isinstance(kind, UserDefinedType):
        return type_ddl(kind.sqlType())
    if isinstance(kind, StringType):
        return "STRING" if kind.isUTF8BinaryCollation() else f"STRING COLLATE {kind.collation}"
    return kind.simpleString().upper()


def field_ddl(field: StructField, separator: str = " ") -> str:
    """A column's definition as SQL text."""
    text = quote_name(field.name) + separator + type_ddl(field.dataType)
    if not field.nullable:
        text += " NOT NULL"
    if "comment" in field.metadata:
        text += f" COMMENT {quote_text(field.metadata['comment'])}"
    return text
