"""The bundled data; README.md gives its sources and licences."""
