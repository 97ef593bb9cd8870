# cmake -S . -B build -DCMAKE_PREFIX_PATH=/opt/belay && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(belay_examples C Fortran)

find_package(Belay REQUIRED)
find_package(MPI REQUIRED)

add_executable(heat heat.c)
target_link_libraries(heat Belay::belay)

add_executable(nbody nbody.c)
target_link_libraries(nbody Belay::belay MPI::MPI_C m)

add_executable(wave wave.f90)
target_link_libraries(wave Belay::fortran MPI::MPI_Fortran)
