# Layouts, plans and selections: one process, no mpiexec.
spanio_add_gtest(unit_tests LIBRARIES spanio_internal)
spanio_add_test(unit COMMAND unit_tests LABELS unit)
