"""Interactive views for JupyterLab: controls, a result and a figure, usable from scripts too."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
