# Packs the build that `make` names. Its libraries are those of environment.yml.
package:
  name: billow
  version: ${{ env.get("BILLOW_VERSION") }}

build:
  script:
    env:
      BUILT: ${{ env.get("BILLOW_BUILD") }}
      TOOLS: ${{ env.get("BILLOW_TOOLS") }}
    content: |
      "$TOOLS/pip" install --quiet --no-deps --no-compile --ignore-installed --prefix "$PREFIX" "$BUILT"/packages/bare/*.whl
      rm "$PREFIX"/lib/python*/site-packages/billow-*/direct_url.json
      # The command itself takes the place of the wheel's launcher.
      rm -r "$PREFIX"/bin/billow "$PREFIX"/lib/python*/site-packages/billow/bin
      "$TOOLS/cmake" --install "$BUILT" --prefix "$PREFIX"

requirements:
  run:
    - blosc 1.21.*
    - cuda-nvrtc >=12,<14
    - fmt 12.2.*
    - libcrc32c 1.1.*
    - libstdcxx >=15
    - libvulkan-loader
    - lz4-c 1.10.*
    - numpy
    - python 3.12.*
    - snappy 1.2.*
    - wgpu-native 27.*
    - xxhash 0.8.*
    - zlib-ng 2.3.*
    - zstd 1.5.*

about:
  summary: Reads compressed arrays, tables and files on a GPU, and compresses there too
  license: Apache-2.0
