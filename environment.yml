# All that it takes to build and test gridwalk without root. See docs/install.md.
name: gridwalk
channels: [conda-forge, nodefaults]
dependencies:
  - benchmark
  - ccache
  - cereal
  - cli11
  - cmake>=4.4
  - eigen=5
  - expat
  - fast_float
  - fmt>=11
  - gmock
  - gtest
  - gxx=16
  - hdf5=2
  - libabseil
  - libboost-devel
  - libdeflate
  - libhwy
  - libxgboost=*=cpu*
  - ninja
  - nlohmann_json
  - onednn
  - openmpi=5
  - pkg-config
  - plotly
  - tomlplusplus
  - xxhash
  # For the tests alone.
  - h5py
  - pandas
  - pytest
  - pytest-xdist
  - scikit-learn
  - selenium
