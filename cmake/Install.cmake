install(TARGETS spanio spanio_adio spanio_launcher spanio_mpi spanio_hdf5 EXPORT spanio
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS spanio_connector spanio_driver LIBRARY DESTINATION ${SPANIO_PLUGIN_DIR})

install(DIRECTORY vfd/include/ DESTINATION include)
foreach(header buffer comm datatype error extent file function_ref layout options profile request)
    install(FILES adio/${header}.hpp DESTINATION include/spanio/adio)
endforeach()
