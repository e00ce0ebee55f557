"""Which atoms join a row's working set: float32 proposes, float64 settles the close calls."""

import numpy as np

from ...runtime.compiling import helper

RELATIVE_TOLERANCE = 1e-10
PILES = 128
_NEARLY = 0.85
_FLOAT32_ROUNDING = 2.0**-24


@helper
def _correlate(atom: np.ndarray, pull: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """The atom's product with the weighted residual, and its norm over the row's cells."""
    product = energy = 0.0
    for cell in range(len(atom)):
        product += atom[cell] * pull[cell]
        energy += atom[cell] * atom[cell] * weight[cell]
    return product, np.sqrt(energy)


@helper
def _raise_bar(
    cosines: np.ndarray,
    gains: np.ndarray,
    margin: float,
    room: int,
    positive: bool,
    peaks: np.ndarray,
) -> float:
    """A level that `room` atoms surely reach, so that few have to be sorted.

    Atoms are dealt into piles in turn. `peaks` gets the least and the most that the strongest of
    each pile may be, and the level is the least of the pile that ranks `room`.
    """
    least, most, slack = peaks[0], peaks[1], np.float32(margin)
    for pile in range(PILES):
        least[pile] = most[pile] = 0
    for first in range(0, len(gains), PILES):
        dealt, factors = cosines[first:], gains[first : first + PILES]
        for pile in range(len(factors)):
            cosine = dealt[pile] if positive else abs(dealt[pile])
            low, high = (cosine - slack) * factors[pile], (cosine + slack) * factors[pile]
            least[pile] = low if low > least[pile] else least[pile]
            most[pile] = high if high > most[pile] else most[pile]
    bar = np.float32(0)
    for pile in range(PILES):
        if least[pile] > bar:
            rank = np.int32(0)
            for other in range(PILES):
                rank = np.int32(rank + (least[other] >= least[pile]))
            bar = least[pile] if rank >= room else bar
    return float(bar)


@helper
def strongest(
    atoms: np.ndarray,
    scales: np.ndarray,
    gains: np.ndarray,
    cosines: np.ndarray,
    pull: np.ndarray,
    weight: np.ndarray,
    alpha: float,
    noise: float,
    positive: bool,
    chosen: np.ndarray,
    strengths: np.ndarray,
    peaks: np.ndarray,
) -> int:
    """Fill `chosen` with the atoms that violate optimality most, and return how many.

    Spare places go to atoms that nearly do, since they tend to be the next round's violators.
    An atom's gradient is cosine * gain * |pull|. Atoms whose cosine is NaN are passed over.
    """
    length, heaviest = 0.0, 0.0
    for cell in range(len(pull)):
        length += pull[cell] * pull[cell]
        heaviest += weight[cell]
    if length == 0:
        return 0
    length = np.sqrt(length)
    margin = (len(pull) + 8) * _FLOAT32_ROUNDING + noise * np.sqrt(heaviest) / length
    found, threshold = 0, alpha / length
    bar = max(_raise_bar(cosines, gains, margin, len(chosen), positive, peaks), _NEARLY * threshold)
    for pile in range(PILES):
        for atom in range(pile, len(gains) if peaks[1, pile] > bar else 0, PILES):
            strength = ((cosines[atom] if positive else abs(cosines[atom])) + margin) * gains[atom]
            if not strength > bar:
                continue
            if strength - 2 * margin * gains[atom] <= threshold < strength:
                product, norm = _correlate(atoms[atom], pull, weight)
                strength = (product if positive else abs(product)) * scales[atom] / length
                tolerance = threshold * RELATIVE_TOLERANCE + noise * norm * scales[atom] / length
                if strength <= max(bar, threshold + tolerance):
                    continue
            place = min(found, len(chosen) - 1)
            found = place + 1
            while place > 0 and strengths[place - 1] < strength:
                chosen[place], strengths[place] = chosen[place - 1], strengths[place - 1]
                place -= 1
            chosen[place], strengths[place] = atom, strength
            if found == len(chosen):
                bar = strengths[found - 1]
    return found if found and strengths[0] > threshold else 0
