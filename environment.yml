# From a clone: micromamba create -f environment.yml, or the same with conda env.
name: sparse-missing
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - chardet>=7.4
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - llvmlite>=0.44
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2.2
  - pillow>=10
  - pooch>=1.8
  - pyarrow>=16
  - pyreadstat>=1.2.8
  - requests>=2.31
  - scikit-learn>=1.6
  - scipy>=1.13
  - soxr-python>=0.5
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - xlsxwriter>=3.2
  # For the tests.
  - cvxpy>=1.6
  - distributed>=2024.8
  - nbval>=0.11
  - openpyxl>=3.1
  - pysoundfile>=0.13
  - pytest>=8
  - pytest-xdist>=3.8
  - xlwt>=1.3
  - pip
  - pip:
      # Not on conda-forge, or too old there.
      - av>=19
      - clevercsv>=0.8
      - python-calamine>=0.12
      - -e .
