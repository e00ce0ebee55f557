"""How likely a clip's frames are under word states that have been adapted to it.

The clip's noise is added to each state, so a cell that the noise drowns says only that the speech
was quieter: that is the soft mask. A channel and a vocal tract length, the *adaptation*, move the
states first, so a band that the microphone lost is masked too. Missing frames are marginalised.
"""

import numpy as np

from ..features import N_BANDS
from .adaptation import Adaptation, adapt_means, mean_derivatives
from .frames import LAG, PAIR_SIZE, pair
from .noise import Noise
from .templates import TemplateSet
from .whitening import Blend, mahalanobis, whiten

_DEGREES_OF_FREEDOM = 10.0  # of Student's t, whose heavy tails forgive an odd frame
_EARLIER_SHARE = 0.5  # of the earlier frame's own density is taken off, as each frame counts twice
_PROBIT_SCALE = 0.39  # π / 8: widens a softplus to its expectation under a Gaussian
_LARGEST_LOG_ODDS = 30  # keeps exp finite in float32
_CELL_VARIANCE = 0.05  # that no state or noise accounts for
_INTERFERENCE_VARIANCE = 0.1  # where speech and noise are equally loud, their phases matter


class Likelihood:
    """One account of a clip: its frames, its noise, and the log peak level of its word."""

    def __init__(
        self,
        bank: TemplateSet,
        logs: np.ndarray,
        is_present: np.ndarray,
        noise: Noise,
        level: float,
    ) -> None:
        self.bank = bank
        self.noise = noise
        self.level = level
        self._pairs = pair(logs, noise.mean[:N_BANDS]).astype(np.float32)
        self._has_later = is_present
        self._has_earlier = np.append(np.ones(LAG, bool), is_present)[:-LAG]
        no_speech = self._blend(np.zeros(1, np.intp), np.zeros((1, PAIR_SIZE), np.float32))
        self.of_noise = self._log_density(no_speech, noise.mean[None])[0]

    def evidence(self, states: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """(n_states, n_frames) log-likelihood ratios to noise alone."""
        means, presence = self.adapt(states, terms)
        return self._log_density(self._blend(states, presence), means) - self.of_noise

    def adapt(self, states: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of log(speech + noise), and the chance that speech is the louder.

        The adaptation's `terms` have a row for each state, or one for all.
        """
        speech = adapt_means(self.bank.means[states], terms) + np.float32(self.level)
        noise = self.noise.mean.astype(np.float32)
        variances = self.bank.variances[states] + self.noise.covariance.diagonal().astype("f")
        width = np.sqrt(1 + _PROBIT_SCALE * variances)
        odds = np.exp(np.clip((speech - noise) / width, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))
        return noise + width * np.log1p(odds), odds / (1 + odds)

    def improve(self, adaptation: Adaptation, states: np.ndarray, span: slice) -> Adaptation:
        """A Gauss-Newton step to the likeliest adaptation, given the state of each frame."""
        means, presence = self.adapt(states, adaptation.terms[None])
        derivatives = presence[..., None] * mean_derivatives(self.bank.means[states])
        residuals = self._pairs.T[span] - means
        columns = whiten(self._blend(states, presence), np.dstack([derivatives, residuals]))

        squares = np.sum(columns[..., -1] ** 2, axis=1)
        by_frame = (_DEGREES_OF_FREEDOM + PAIR_SIZE) / (_DEGREES_OF_FREEDOM + squares)
        by_cell = np.repeat([1 - _EARLIER_SHARE, 1], N_BANDS)
        weights = np.outer(by_frame * self._has_later[span], by_cell).reshape(-1, 1)
        columns = columns.reshape(len(weights), -1)
        jacobian = columns[:, :-1]
        weighted = (weights * jacobian).T
        curvature = weighted @ jacobian + np.diag(adaptation.precisions)
        gradient = weighted @ columns[:, -1] - adaptation.precisions * adaptation.terms
        terms = adaptation.terms + np.linalg.solve(curvature, gradient)
        return adaptation._replace(terms=terms.astype(np.float32))

    def _blend(self, states: np.ndarray, presence: np.ndarray) -> Blend:
        extra = _CELL_VARIANCE + _INTERFERENCE_VARIANCE * presence * (1 - presence)
        return Blend(self.bank.covariances, states, presence, self.noise.covariance, extra)

    def _log_density(self, blend: Blend, means: np.ndarray) -> np.ndarray:
        """Of each pair. Where one of its frames is missing, that of the other alone."""
        earlier, both = _student(blend, means, self._pairs, 0, [N_BANDS, PAIR_SIZE])
        density = both - _EARLIER_SHARE * earlier
        if not self._has_later.all():
            lost = ~self._has_later
            density[:, lost] = (1 - _EARLIER_SHARE) * earlier[:, lost] * self._has_earlier[lost]
            alone = self._has_later & ~self._has_earlier
            density[:, alone] = _student(blend, means, self._pairs[:, alone], N_BANDS, [N_BANDS])[0]
        return density


def _student(
    blend: Blend, means: np.ndarray, frames: np.ndarray, first: int, sizes: list[int]
) -> np.ndarray:
    """Log densities of marginals of Student's t, up to a constant."""
    squares, log_determinants = mahalanobis(blend, means, frames, first, sizes)
    exponents = (_DEGREES_OF_FREEDOM + np.array(sizes, np.float32)[:, None, None]) / 2
    return -exponents * np.log(1 + squares / _DEGREES_OF_FREEDOM) - log_determinants[..., None] / 2
