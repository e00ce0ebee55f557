"""Which atoms join a row's working set: float32 proposes, float64 settles the close calls."""

import numpy as np

from .jit import helper

RELATIVE_TOLERANCE = 1e-10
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
    cosines: np.ndarray, gains: np.ndarray, margin: float, bar: float, room: int
) -> float:
    """A level that `room` atoms surely exceed, by bisection, so that few have to be sorted."""
    slack, step, level = np.float32(margin), bar, bar
    for _ in range(8):
        count, single = np.int32(0), np.float32(level)
        for atom in range(len(gains)):
            count = np.int32(count + ((cosines[atom] - slack) * gains[atom] > single))
        if count >= room:
            step, bar = (4 * step if level == bar + step else step), level
        else:
            step = (level - bar) / 3
        if room <= count < 2 * room or step == 0:
            break
        level = bar + step
    return bar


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
    if not positive:
        for atom in range(len(gains)):
            cosines[atom] = abs(cosines[atom])
    found, threshold = 0, alpha / length
    bar = _raise_bar(cosines, gains, margin, _NEARLY * threshold, len(chosen))
    for atom in range(len(gains)):
        strength = (cosines[atom] + margin) * gains[atom]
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
