#include <H5PLextern.h>

extern "C" const void* spanio_driver_class();

H5PL_type_t H5PLget_plugin_type() { return H5PL_TYPE_VFD; }

const void* H5PLget_plugin_info() { return spanio_driver_class(); }
