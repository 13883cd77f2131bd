channels: [conda-forge]
dependencies:
  - python=3.12
  - fastcluster
  - h5py
  - joblib
  - numpy
  - optuna
  - pandas
  - py-xgboost=1.7 # nearest to the library that Debian builds link
  - pytorch-cpu
  - scikit-learn
  - scikit-learn-intelex
  - scipy
