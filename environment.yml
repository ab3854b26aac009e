name: billow
channels:
  - conda-forge
dependencies:
  # Toolchain
  - clangxx=22.1.0
  - clang-tools=22.1.0
  - libstdcxx-devel_linux-64=15.3.0
  - libgcc-devel_linux-64=15.3.0
  - mold=2.40.4
  - cmake=4.4.4
  - ninja=1.13.2
  - python=3.12
  - ruff=0.16.9
  - mypy=1.20.0
  # The library and the command
  - wgpu-native=27.0.4.0
  - webgpu-headers=0.0.0.2024.11.12.bac5208
  - libvulkan-loader=1.4.357.0
  - mesa-lavapipe=26.2.3
  - cuda-nvrtc=13.0.88
  - fmt=12.2.0
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - xxhash=0.8.3
  - indicators=2.3
  # The host engine
  - zlib-ng=2.3.3
  - zstd=1.5.7
  - lz4-c=1.10.0
  - snappy=1.2.2
  - blosc=1.21.6
  - libcrc32c=1.1.2
  # Tests, the demo and the benchmark
  - gtest=1.17.0
  - rapidcheck=2023.4.13
  - zlib=1.3.2
  - libdeflate=1.26
  - pigz=2.8
  # Python, and its tests
  - nanobind=2.12.0
  - numpy=2.5.4
  - pandas=3.0.6
  - zarr=3.4.1
  - h5py=3.16.0
  - hdf5plugin=6.0.0
  - pyarrow=25.0.0
  - polars=1.44.2
  - distributed=2026.8.0
  - pytest=9.1.1
  # Packages
  - scikit-build-core=1.1.1
  - pip=26.2.1
  - auditwheel=6.6.0
  - patchelf=0.19.2
  - rattler-build=0.63.0
