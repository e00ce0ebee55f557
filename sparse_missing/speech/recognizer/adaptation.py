"""How a clip's word may differ from the examples: in level, channel and vocal tract length."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..features import N_BANDS
from .frames import smooth_covariance, warp_matrix

_N_COLOUR_TERMS = 8
N_TERMS = 1 + _N_COLOUR_TERMS + 1  # the level, the colour of the channel, and the warp
_LEVEL_SD = 0.55  # log power
_COLOUR_SD = 0.7  # log power
_COLOUR_WIDTH = 6  # bands
_ROLL_OFF_SD = 1.8  # log power at either end of the spectrum, where microphones differ most
_LOW_ROLL_OFF_BANDS = 7
_HIGH_ROLL_OFF_BANDS = 6
_ROLL_OFF_POWER = 1.5  # a roll-off steepens towards the end
_WARP_SD = 0.035  # log factor of frequency
_SAME_CHANNEL_PRECISION = 150.0  # a freer colour would bend the words towards events in the noise


class Adaptation(NamedTuple):
    """Terms with a Gaussian prior of mean zero."""

    terms: np.ndarray
    precisions: np.ndarray

    @classmethod
    def same_channel(cls) -> "Adaptation":
        """For a microphone like that of the examples."""
        precisions = np.ones(N_TERMS)
        precisions[1:-1] = _SAME_CHANNEL_PRECISION
        return cls(np.zeros(N_TERMS, np.float32), precisions)

    @classmethod
    def new_channel(cls) -> "Adaptation":
        """For any microphone, even one that loses whole bands."""
        return cls(np.zeros(N_TERMS, np.float32), np.ones(N_TERMS))

    @property
    def log_prior(self) -> float:
        return -float(self.precisions @ self.terms**2) / 2


def adapt_means(means: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """`terms` has a row for each row of `means`, or one for all."""
    return means + terms[:, :-1] @ _channel_basis().T + terms[:, -1:] * (means @ _warp_step())


def mean_derivatives(means: np.ndarray) -> np.ndarray:
    """(n_states, 46, n_terms): how each term moves each mean."""
    derivatives = np.empty((*means.shape, N_TERMS), np.float32)
    derivatives[..., :-1] = _channel_basis()
    derivatives[..., -1] = means @ _warp_step()
    return derivatives


@cache
def _channel_basis() -> np.ndarray:
    """(46, 9): the level, and the principal directions of the prior over colours."""
    bands = np.arange(N_BANDS)
    covariance = _COLOUR_SD**2 * smooth_covariance(_COLOUR_WIDTH)
    for distance in (bands / _LOW_ROLL_OFF_BANDS, bands[::-1] / _HIGH_ROLL_OFF_BANDS):
        roll_off = _ROLL_OFF_SD * np.maximum(1 - distance, 0) ** _ROLL_OFF_POWER
        covariance += np.outer(roll_off, roll_off)
    variances, axes = np.linalg.eigh(covariance)
    colours = axes[:, -_N_COLOUR_TERMS:] * np.sqrt(variances[-_N_COLOUR_TERMS:])
    basis = np.column_stack([np.full(N_BANDS, _LEVEL_SD), colours])
    return np.tile(basis, (2, 1)).astype(np.float32)


@cache
def _warp_step() -> np.ndarray:
    """(46, 46): means @ this is how far one standard deviation of warp moves them."""
    difference = (warp_matrix(_WARP_SD) - warp_matrix(-_WARP_SD)) / 2
    return np.kron(np.eye(2), difference.T).astype(np.float32)
