"""An explanation as a notebook shows it. Only the plots may load matplotlib, so this is HTML."""

import base64
import html
import io

import numpy as np

from ..audio import RATE
from ..features import band_edges
from ..observation import Observation

_PANEL_PIXELS = (245, 161)  # seven for each cell
_COLOURS = np.array([(0, 0, 4), (81, 18, 124), (183, 55, 121), (252, 137, 97), (252, 253, 191)])
"""From faint to loud, after the perceptually even "magma"."""
_MISSING_COLOUR = np.array([200, 200, 200])


def draw_spectrograms(title: str, observation: Observation, restored: np.ndarray) -> str:
    """The word as it was heard, under its mask, and restored, on one scale of colour."""
    loudest = max(observation.noisy.max(), restored.max())
    heard = _colour(observation.noisy / loudest)
    mask = observation.mask[..., None]
    panels = {
        "Heard": heard,
        "Trusted (grey is missing)": mask * heard + (1 - mask) * _MISSING_COLOUR,
        "Restored": _colour(restored / loudest),
    }
    figures = "".join(_figure(caption, pixels) for caption, pixels in panels.items())
    word = observation.word
    axes = (
        f"Across: time, {word.start / RATE:.2f} to {word.stop / RATE:.2f} s. Up: frequency, "
        f"{band_edges()[0]:.0f} to {band_edges()[-1]:,.0f} Hz in mel bands. Brighter is louder."
    )
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(title)}</p>'
        f'<div style="display:flex;flex-wrap:wrap;gap:12px">{figures}</div>'
        f"<small>{axes}</small></div>"
    )


def _colour(shares: np.ndarray) -> np.ndarray:
    stops = np.linspace(0, 1, len(_COLOURS))
    return np.stack([np.interp(shares, stops, channel) for channel in _COLOURS.T], axis=-1)


def _figure(caption: str, pixels: np.ndarray) -> str:
    from PIL import Image

    image = Image.fromarray(pixels[::-1].astype(np.uint8))
    file = io.BytesIO()
    image.resize(_PANEL_PIXELS, Image.Resampling.NEAREST).save(file, "PNG")
    source = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return f'<div>{caption}<br><img alt="{caption}" src="{source}"></div>'
