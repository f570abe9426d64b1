#include <H5PLextern.h>

#include "vfd/plugins/loader.h"

H5PL_type_t H5PLget_plugin_type(void) { return H5PL_TYPE_VFD; }

const void* H5PLget_plugin_info(void) { return load_class("spanio_driver_class", __builtin_return_address(0)); }
