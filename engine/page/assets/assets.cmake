# Lets assets.cpp include the page's files, and plotly.js, as string literals.
foreach(extension html css js)
  gridwalk_embed(${CMAKE_CURRENT_LIST_DIR}/*.${extension})
endforeach()

# plotly.js comes with the Python package: conda-forge's plotly, or Debian's python3-plotly.
set(plotly_folders)
foreach(prefix IN LISTS CMAKE_PREFIX_PATH ITEMS $ENV{CONDA_PREFIX})
  file(GLOB found ${prefix}/lib/python*/site-packages/plotly/package_data)
  list(APPEND plotly_folders ${found})
endforeach()
find_file(GRIDWALK_PLOTLY NAMES plotly.min.js plotly.js REQUIRED NO_DEFAULT_PATH
          PATHS ${plotly_folders} /usr/share/python3-plotly DOC "The plotly.js that reports embed")
file(READ ${GRIDWALK_PLOTLY} plotly)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/plotly.js.inc
     CONTENT "R\"embedded(@plotly@)embedded\"\n" @ONLY)
