"""Files as ipywidgets' upload button gives them."""

from datetime import datetime


def uploaded(name, content):
    return {
        "name": name,
        "type": "",
        "size": len(content),
        "content": memoryview(content),
        "last_modified": datetime(2024, 1, 1),
    }
