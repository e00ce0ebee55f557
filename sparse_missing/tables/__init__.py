"""Reading tables, encoding their columns, removing cells and describing gaps."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
