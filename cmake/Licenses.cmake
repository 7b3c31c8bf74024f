# A wheel carries the notices of the very packages that it was linked with, as Debian states them.
# Elsewhere they do not exist, and the wheel serves only its builder. scripts/release requires them.
set(notices "${SKBUILD_METADATA_DIR}/licenses/third-party")
foreach(package IN LISTS debian_packages)
  file(REAL_PATH "/usr/share/doc/${package}/copyright" notice)
  install(FILES "${notice}" DESTINATION "${notices}" RENAME "${package}.txt" OPTIONAL)
endforeach()
if(WIN32)
  install(FILES "/usr/share/doc/mingw-w64-common/copyright" DESTINATION "${notices}" RENAME mingw-w64.txt)
endif()
# The notices only name these two.
foreach(license Apache-2.0 MPL-1.1)
  install(FILES "/usr/share/common-licenses/${license}" DESTINATION "${notices}"
          RENAME "${license}.txt" OPTIONAL)
endforeach()
