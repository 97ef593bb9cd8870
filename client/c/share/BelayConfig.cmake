# find_package(Belay) gives Belay::belay, and in a project with Fortran also Belay::fortran.
get_filename_component(_belay "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET Belay::belay)
  add_library(Belay::belay SHARED IMPORTED GLOBAL)
  set_target_properties(Belay::belay PROPERTIES
    IMPORTED_LOCATION "${_belay}/lib/libbelay.so.0"
    INTERFACE_INCLUDE_DIRECTORIES "${_belay}/include")
endif()

# Module files are not portable, so the project's own compiler makes this one.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET Belay::fortran)
  add_library(belay_fortran STATIC EXCLUDE_FROM_ALL "${_belay}/include/belay.f90")
  set_target_properties(belay_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/belay_modules"
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(belay_fortran PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/belay_modules")
  target_link_libraries(belay_fortran PUBLIC Belay::belay)
  add_library(Belay::fortran ALIAS belay_fortran)
endif()
unset(_belay)
