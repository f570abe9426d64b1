# Other people's programs and libraries under spanio. They cannot host a sanitizer's runtime.
if(SPANIO_SANITIZE)
    return()
endif()

add_library(witness MODULE witness.c)
target_link_libraries(witness PRIVATE transfer_count)
spanio_add_script_tests(ecosystem programs.sh LABELS ecosystem)
