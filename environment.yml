# What scripts/packages installs into the build folder, where Debian 12's packages cannot be had.
name: saltus
channels:
  - conda-forge
  - nodefaults
dependencies:
  - binutils
  - gcc
  - gxx
  - cmake
  - ninja
  - ccache
  - git
  - cli11
  - eigen
  - fmt
  - glog
  - libhwy
  - libprotobuf
  - nlohmann_json
  - zlib
  # Optional parts.
  - libonnx
  - openmpi
  # For the tests and the demos. tests/requirements.txt has wheels for this Python.
  - gmock
  - gtest
  - ngspice-exe
  - pip
  - python=3.12
  - rapidcheck
