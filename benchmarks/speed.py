"""The time and memory of the functions and estimators. Linux only, as it reads /proc."""

import argparse

from jobs import JOBS
from measure import HEADER, report

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the jobs' names")
    wanted = parser.parse_args().only
    print(HEADER)
    for name, set_up in JOBS.items():
        if any(part in name for part in wanted):
            print(report(name, set_up), flush=True)
