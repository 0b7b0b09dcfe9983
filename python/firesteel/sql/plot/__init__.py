"""`df.plot`: charts whose data the engine reduces to what can be drawn."""

from firesteel.sql.plot.core import PySparkPlotAccessor

__all__ = ["PySparkPlotAccessor"]
