"""The table explorer: a file, a study of it, and a view for each tab."""

from .explorer import TableExplorer, explore

__all__ = ["TableExplorer", "explore"]
