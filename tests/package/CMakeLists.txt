# spanio as its users get it. Their programs would have to be built with the sanitizers too.
if(SPANIO_SANITIZE)
    return()
endif()

spanio_add_script_tests(configure configure.sh LABELS package)
spanio_add_script_tests(installed installed.sh LABELS package)
if(SPANIO_SLOW_TESTS)
    spanio_add_script_tests(subproject subproject.sh LABELS package TIMEOUT 900)
endif()
