#include <H5PLextern.h>

#include "vfd/plugins/loader.h"

#define HOST_FUNCTION(caller, name) ((__typeof__(name)*)host_symbol(caller, #name))

/// HDF5 does not start without the connector that its variable names. Where spanio cannot run, the host's native
/// connector answers to the name, so the program works as it would without spanio.
static const H5VL_class_t* stand_in(const void* caller) {
    __auto_type find = HOST_FUNCTION(caller, H5VLget_connector_id_by_name);
    __auto_type get_class = HOST_FUNCTION(caller, H5VLintrospect_get_conn_cls);
    __auto_type release = HOST_FUNCTION(caller, H5VLclose);
    if (find == NULL || get_class == NULL || release == NULL) return NULL;

    static H5VL_class_t copy;
    const H5VL_class_t* native = NULL;
    const hid_t id = find(H5VL_NATIVE_NAME);
    if (id < 0) return NULL;
    get_class(&copy, id, H5VL_GET_CONN_LVL_TERM, &native);  // any object will do
    release(id);
    if (native == NULL || native->version != H5VL_VERSION) return NULL;

    copy = *native;
    copy.name = "spanio";
    copy.value = H5_VOL_RESERVED;
    copy.initialize = NULL;
    copy.terminate = NULL;
    return &copy;
}

H5PL_type_t H5PLget_plugin_type(void) { return H5PL_TYPE_VOL; }

const void* H5PLget_plugin_info(void) {
    const void* caller = __builtin_return_address(0);
    const void* connector = load_class("spanio_connector_class", caller);
    return connector != NULL ? connector : stand_in(caller);
}
