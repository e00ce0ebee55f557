"""The figures that Zhao et al. print, in per cent."""

import pandas as pd

from ...estimators.maxent.paper import AIE_THRESHOLD as AIE_THRESHOLD
from ...tables.measures import error_descent_rate

_SETS = [f"Train{number}" for number in range(2, 18)]
TABLE_3 = pd.DataFrame(
    {
        "entropy": [0.4236, 0.4637, 0.7718, 0.295, 0.6216, 0.0094, 0.204, 0.1891, 0.4946],
        "values": [6, 4, 10, 2, 8, 2, 2, 2, 4],
        "AIE": [0.0706, 0.1159, 0.0772, 0.1475, 0.077, 0.0047, 0.102, 0.0946, 0.1237],
    },
    [1, 2, 3, 4, 5, 6, 7, 8, 11],
)
# fmt: off
BY_SET = pd.DataFrame({
    ("C1", "PR"): [95.5, 95.2, 95.0, 95.3, 94.5, 95.3, 95.4, 95.1, 94.2,
                   96.4, 97.1, 98.0, 97.8, 97.4, 98.0, 98.1],
    ("C2", "PR"): [98.7, 99.1, 98.9, 99.0, 99.76, 94.8, 99.1, 98.4, 98.1,
                   98.9, 98.7, 98.7, 99.7, 94.6, 97.5, 97.5],
    ("C1", "LR"): [5.86, 6.8, 3.98, 3.84, 3.69, 4.75, 4.99, 4.83, 5.86,
                   4.53, 3.98, 5.84, 3.67, 6.18, 2.76, 3.54],
    ("C2", "LR"): [3.18, 3.41, 5.8, 3.8, 12.2, 3.65, 3, 3.54, 3.94,
                   4.27, 5.18, 7.66, 13.93, 13.93, 13.93, 12.2],
}, _SETS)
MEANS = pd.DataFrame(
    [[4.95, 1.57, 68.3, 4.93, 4.87, 91.68, 95.05, 98.43],
     [3.1, 2.06, 33.5, 4.36, 10.16, 85.75, 96.9, 97.94]],
    ["one", "several"],
    ["C1 ER", "C2 ER", "EDR", "C1 LR", "C2 LR", "naive Bayes PR", "C1 PR", "C2 PR"],
)
# fmt: on
# Figure 2's points are not printed, but follow from Table 3 and the sets that lose one attribute.
_ERRORS = 100 - BY_SET.loc["Train2":"Train10"]
FIGURE_2 = TABLE_3[["AIE"]].assign(
    EDR=list(map(error_descent_rate, _ERRORS["C1", "PR"], _ERRORS["C2", "PR"]))
)
