"""Runs a model over columns, a batch of NumPy arrays at a time."""

from __future__ import annotations

import inspect
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from firesteel._missing import require
from firesteel.sql.types import ArrayType, DataType, StructType, parse_type

Shape = Sequence[int] | None
Shapes = Sequence[Shape] | Mapping[int, Shape] | None

_MODELS_KEPT = 3
_loaded_models: dict[str, Callable[..., Any]] = {}


def predict_batch_udf(
    make_predict_fn: Callable[[], Callable[..., Any]],
    *,
    return_type: DataType | str,
    batch_size: int,
    input_tensor_shapes: Shapes = None,
) -> Any:
    """A column function that passes batches of rows to a model.

    `make_predict_fn` runs once in each worker. What it returns gets a NumPy array for each column,
    or one matrix of them all if it takes one argument. An array column needs the shape of one row
    in `input_tensor_shapes`, a list or a dict by position. It returns an array; for a struct, a
    dict of arrays or a list of dicts.
    """
    require("pandas", "predict_batch_udf")
    from firesteel.sql.functions import PandasUDFType, pandas_udf

    if not isinstance(batch_size, int) or batch_size < 1:
        raise ValueError(f"batch_size must be a whole number above 0, but is {batch_size!r}.")
    result_type = parse_type(return_type)
    predictor = _Predictor(make_predict_fn, result_type, batch_size, input_tensor_shapes)

    def predict(*columns: Any) -> Any:
        return predictor.predict(columns)

    return pandas_udf(predict, result_type, PandasUDFType.SCALAR)


class _Predictor:
    def __init__(
        self, load: Callable[[], Any], result_type: DataType, batch_size: int, shapes: Shapes
    ) -> None:
        self.key = uuid.uuid4().hex
        self.load, self.result_type, self.batch_size = load, result_type, batch_size
        self.shapes = dict(shapes if isinstance(shapes, Mapping) else enumerate(shapes or ()))

    def _model(self) -> Callable[..., Any]:
        if self.key not in _loaded_models:
            if len(_loaded_models) == _MODELS_KEPT:
                del _loaded_models[next(iter(_loaded_models))]
            _loaded_models[self.key] = self.load()
        return _loaded_models[self.key]

    def predict(self, columns: Sequence[Any]) -> Any:
        """The results for some columns. A struct counts as its fields."""
        import pandas

        model = self._model()
        arity = len(inspect.signature(model).parameters)
        table = pandas.concat(columns, axis=1)
        results = []
        for start in range(0, len(table), self.batch_size):
            rows = table.iloc[start : start + self.batch_size]
            results.append(self._results(model(*self._arguments(rows, arity)), len(rows)))
        return pandas.concat(results, ignore_index=True)

    def _arguments(self, rows: Any, arity: int) -> list[Any]:
        import numpy as np

        width = rows.shape[1]
        if any(position >= width for position in self.shapes):
            raise ValueError(f"input_tensor_shapes has more entries than the {width} columns.")
        if arity == width:
            return [self._tensor(rows.iloc[:, position], position) for position in range(width)]
        if arity == 1 and not any(map(np.ndim, rows.iloc[0])):
            return [rows.to_numpy()]
        raise ValueError(f"The model takes {arity} inputs, but it was given {width} columns.")

    def _tensor(self, column: Any, position: int) -> Any:
        import numpy as np

        shape = self.shapes.get(position)
        if np.ndim(column.iloc[0]) == 0:
            return column.to_numpy().reshape(len(column), *(shape or ()))
        if not shape:
            raise ValueError(f"Input {position} holds arrays: give its input_tensor_shapes.")
        matrix = np.stack(list(column))
        if matrix[0].size != np.prod(shape):
            raise ValueError(f"Input {position} has {matrix[0].size} values a row, not {shape}.")
        return matrix.reshape(len(column), *shape)

    def _results(self, results: Any, rows: int) -> Any:
        import pandas

        if not isinstance(self.result_type, StructType):
            return _series(results, self.result_type, rows)
        if isinstance(results, list) and all(isinstance(row, Mapping) for row in results):
            results = {name: [row[name] for row in results] for name in next(iter(results), ())}
        names = self.result_type.names
        if not isinstance(results, Mapping) or set(results) != set(names):
            raise ValueError(f"The model must return a dict, or dicts, with the keys {names}.")
        fields = self.result_type.fields
        return pandas.DataFrame(
            {f.name: _series(results[f.name], f.dataType, rows) for f in fields}
        )


def _series(results: Any, data_type: DataType, rows: int) -> Any:
    import numpy as np
    import pandas

    array = np.asarray(results)
    if array.shape[:1] != (rows,):
        raise ValueError(f"The model got {rows} rows, but returned the shape {array.shape}.")
    if isinstance(data_type, ArrayType):
        if array.ndim != 2:
            raise ValueError(f"For an array, the model must return a matrix, not {array.shape}.")
        return pandas.Series(list(array))
    if array.size != rows:
        raise ValueError(f"The model must return one value a row, not the shape {array.shape}.")
    return pandas.Series(array.reshape(rows))
