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
    - cuda-nvrtc >=12,<14
    - fmt 12.2.*
    - libstdcxx >=15
    - libvulkan-loader
    - numpy
    - python 3.12.*
    - wgpu-native 27.*
    - xxhash 0.8.*

about:
  summary: Decompresses zstd, LZ4, gzip, zlib and deflate data on any GPU
  license: Apache-2.0
