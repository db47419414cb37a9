# Builds the checkout that holds this file: rattler-build build --recipe packaging/conda -c conda-forge
context:
  version: "0.1.0"

package:
  name: tally
  version: ${{ version }}

source:
  path: ../..

build:
  skip: not linux
  script: make install PREFIX="$PREFIX" HWLOC=yes

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - rust >=1.95
    - make
    - pkg-config
  host:
    - libhwloc
    # hwloc.pc names these two.
    - libxml2-devel
    - zlib

tests:
  - files:
      source: [examples/c/hello.c]
    requirements:
      run: ["${{ compiler('c') }}"]
    script:
      - TALLY_CC="$CC" oshcc examples/c/hello.c -o hello
      - oshrun -np 2 ./hello
      - oshrun -np 2 --virtual-nodes 2 ./hello

about:
  summary: A one-sided PGAS runtime with the OpenSHMEM 1.6 API
  license: MIT OR Apache-2.0
  license_file: [LICENSE-MIT, LICENSE-APACHE]
