# gcn_add_code_object(<name>
#   SOURCES <file>...                 assembly files
#   [TARGETS <target ID>...]          several give an offload bundle; none leaves the target to the sources
#   [OUTPUT <file>]                   <name>.co in the current binary directory by default
#   [INCLUDE_DIRECTORIES <dir>...]
#   [DEFINITIONS <NAME=VALUE>...]
#   [ASSEMBLE_OPTIONS <option>...]
#   [LINK_OPTIONS <option>...]
#   [COMPRESS]                        make a compressed bundle, even for one target
#   [EXCLUDE_FROM_ALL])
#
# Adds the target <name>, whose property GCN_CODE_OBJECT is the path of the output.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20)

find_program(GCN_AS gcn-as)
find_program(GCN_LD gcn-ld)

function(gcn_add_code_object name)
  if(NOT GCN_AS OR NOT GCN_LD)
    message(FATAL_ERROR "gcn_add_code_object(${name}) needs gcn-as and gcn-ld on PATH, or in GCN_AS and GCN_LD")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "COMPRESS;EXCLUDE_FROM_ALL" "OUTPUT"
    "SOURCES;TARGETS;INCLUDE_DIRECTORIES;DEFINITIONS;ASSEMBLE_OPTIONS;LINK_OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gcn_add_code_object(${name}): unexpected arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_SOURCES)
    message(FATAL_ERROR "gcn_add_code_object(${name}) needs SOURCES")
  endif()
  if(NOT arg_OUTPUT)
    set(arg_OUTPUT "${name}.co")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE OUTPUT_VARIABLE output)
  cmake_path(GET output PARENT_PATH output_folder)
  file(MAKE_DIRECTORY "${output_folder}")

  set(options ${arg_ASSEMBLE_OPTIONS})
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND options -I "${folder}")
  endforeach()
  foreach(definition IN LISTS arg_DEFINITIONS)
    list(APPEND options --defsym "${definition}")
  endforeach()

  set(work "${CMAKE_CURRENT_BINARY_DIR}/${name}.gcn")
  list(LENGTH arg_TARGETS target_count)
  if(target_count LESS_EQUAL 1 AND NOT arg_COMPRESS)
    _gcn_link("${output}" "${work}" "${arg_TARGETS}")
  else()
    set(code_objects)
    if(NOT arg_TARGETS)
      set(code_objects "${work}/linked.co")
      _gcn_link("${code_objects}" "${work}" "")
    endif()
    foreach(target IN LISTS arg_TARGETS)
      # Make would take a colon in a path for the end of a rule's targets.
      string(REPLACE ":" "_" folder "${target}")
      list(APPEND code_objects "${work}/${folder}.co")
      _gcn_link("${work}/${folder}.co" "${work}/${folder}" "${target}")
    endforeach()
    set(compress)
    if(arg_COMPRESS)
      set(compress --compress)
    endif()
    add_custom_command(OUTPUT "${output}"
      COMMAND "${GCN_LD}" --bundle ${compress} ${code_objects} -o "${output}"
      DEPENDS ${code_objects} "${GCN_LD}" VERBATIM)
  endif()

  set(all ALL)
  if(arg_EXCLUDE_FROM_ALL)
    set(all)
  endif()
  add_custom_target("${name}" ${all} DEPENDS "${output}")
  set_target_properties("${name}" PROPERTIES GCN_CODE_OBJECT "${output}")
endfunction()

# Assembles the caller's arg_SOURCES with its options for one target, in the folder work, and links them.
function(_gcn_link output work target)
  file(MAKE_DIRECTORY "${work}")
  if(target)
    list(APPEND options "--mcpu=${target}")
  endif()
  set(objects)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    # The number keeps sources of one name in different folders apart.
    list(LENGTH objects number)
    set(object "${work}/${number}-${stem}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND "${GCN_AS}" ${options} -MD -MF "${object}.d" "${source}" -o "${object}"
      DEPENDS "${source}" "${GCN_AS}" DEPFILE "${object}.d" VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  add_custom_command(OUTPUT "${output}"
    COMMAND "${GCN_LD}" ${objects} ${arg_LINK_OPTIONS} -o "${output}"
    DEPENDS ${objects} "${GCN_LD}" VERBATIM)
endfunction()
