cmake_minimum_required(VERSION 3.20)
project(fill NONE)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
include(Gcn)

# One code object.
gcn_add_code_object(fill SOURCES ../kernels/fill.s INCLUDE_DIRECTORIES ../kernels TARGETS gfx900)

# A bundle, from which HIP picks the code object for its device.
gcn_add_code_object(fill_bundle
  OUTPUT fill.hsaco
  SOURCES ../kernels/fill.s
  INCLUDE_DIRECTORIES ../kernels
  TARGETS gfx906:xnack- gfx908:xnack-
  COMPRESS)
