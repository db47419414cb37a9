# Builds the example against an installed Tally.
cmake_minimum_required(VERSION 3.13)
project(halo Fortran)
find_package(Tally REQUIRED)
add_executable(halo ../../examples/fortran/halo.f90)
target_link_libraries(halo Tally::fortran)
