// A checkpoint of one file for each rank, stitched together by virtual datasets, and a restart on any number of ranks.
// It is plain HDF5, but only under spanio can the restart read the master file in parallel.
//
//     mpiexec -n 4 tiled_checkpoint write
//     mpiexec -n 3 spanio run tiled_checkpoint restart

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { most_axes = 3, field_count = 3, name_size = 32 };
static const char* const master_name = "checkpoint.h5";
static const double checkpoint_time = 12.5;

typedef struct {
    long long id;
    double position[3];
} Particle;

static hid_t ok(hid_t result) {
    if (result < 0) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);  // HDF5's error stack has been printed
    return result;
}

// The model's state: each element follows from its place in the field.

static void particle_at(hsize_t place, void* element) {
    const double x = (double)place;
    *(Particle*)element = (Particle){.id = (long long)place, .position = {x, x / 2, x / 4}};
}

static void velocity_at(hsize_t place, void* element) {
    ((float*)element)[0] = (float)place;
    ((float*)element)[1] = -(float)place;
}

static void density_at(hsize_t place, void* element) { *(double*)element = 1 + (double)place / 8; }

typedef struct {
    const char* name;
    const char* units;
    int axes;
    hsize_t dims[most_axes];
    hid_t type;
    void (*element_at)(hsize_t place, void* element);
} Field;

static void describe(Field fields[field_count]) {
    const hid_t point = ok(H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, (hsize_t[]){3}));
    const hid_t particle = ok(H5Tcreate(H5T_COMPOUND, sizeof(Particle)));
    ok(H5Tinsert(particle, "id", offsetof(Particle, id), H5T_NATIVE_LLONG));
    ok(H5Tinsert(particle, "position", offsetof(Particle, position), point));
    H5Tclose(point);
    const hid_t vector = ok(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, (hsize_t[]){2}));
    fields[0] = (Field){"particles", "m", 1, {1001}, particle, particle_at};
    fields[1] = (Field){"velocity", "m/s", 2, {50, 70}, vector, velocity_at};
    fields[2] = (Field){"density", "kg/m^3", 3, {12, 18, 25}, ok(H5Tcopy(H5T_NATIVE_DOUBLE)), density_at};
}

// What one rank holds of a field.

typedef struct {
    hsize_t start[most_axes], stride[most_axes], count[most_axes];
} Part;

static Part tile_of(const Field* field, int rank, int ranks) {
    int grid[most_axes] = {0};
    MPI_Dims_create(ranks, field->axes, grid);
    Part part = {.stride = {1, 1, 1}};
    for (int axis = 0; axis < field->axes; rank /= grid[axis++]) {
        const hsize_t place = rank % grid[axis];
        part.start[axis] = field->dims[axis] * place / grid[axis];
        part.count[axis] = field->dims[axis] * (place + 1) / grid[axis] - part.start[axis];
    }
    return part;
}

static Part columns_of(const Field* field, int rank, int ranks) {
    const int last = field->axes - 1;
    Part part = tile_of(field, 0, 1);
    part.start[last] = rank;
    part.stride[last] = ranks;
    part.count[last] = (field->dims[last] + ranks - 1 - rank) / ranks;
    return part;
}

static hsize_t size_of(const Field* field, const Part* part) {
    hsize_t size = 1;
    for (int axis = 0; axis < field->axes; ++axis) size *= part->count[axis];
    return size;
}

static hid_t select_part(const Field* field, const Part* part) {
    const hid_t space = ok(H5Screate_simple(field->axes, field->dims, NULL));
    ok(H5Sselect_hyperslab(space, H5S_SELECT_SET, part->start, part->stride, part->count, NULL));
    return space;
}

static char* room_for(const Field* field, const Part* part) {
    char* values = calloc(size_of(field, part) + 1, H5Tget_size(field->type));
    if (values == NULL) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return values;
}

static char* state_of(const Field* field, const Part* part) {
    char* values = room_for(field, part);
    for (hsize_t k = 0; k < size_of(field, part); ++k) {
        hsize_t place = 0;
        hsize_t pitch = 1;
        hsize_t rest = k;
        for (int axis = field->axes - 1; axis >= 0; --axis) {
            place += (part->start[axis] + rest % part->count[axis] * part->stride[axis]) * pitch;
            rest /= part->count[axis];
            pitch *= field->dims[axis];
        }
        field->element_at(place, values + k * H5Tget_size(field->type));
    }
    return values;
}

// Attributes

static hid_t text_type(void) {
    const hid_t type = ok(H5Tcopy(H5T_C_S1));
    ok(H5Tset_size(type, name_size));
    return type;
}

static void write_attribute(hid_t object, const char* name, hid_t type, const void* value) {
    const hid_t scalar = ok(H5Screate(H5S_SCALAR));
    const hid_t attribute = ok(H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT));
    ok(H5Awrite(attribute, type, value));
    H5Aclose(attribute);
    H5Sclose(scalar);
}

static void read_attribute(hid_t object, const char* name, hid_t type, void* value) {
    const hid_t attribute = ok(H5Aopen(object, name, H5P_DEFAULT));
    ok(H5Aread(attribute, type, value));
    H5Aclose(attribute);
}

// The checkpoint

static const char* tile_name(int rank, char name[name_size]) {
    snprintf(name, name_size, "checkpoint-%d.h5", rank);
    return name;
}

static void write_tile(const Field fields[field_count], int rank, int ranks) {
    char name[name_size];
    const hid_t file = ok(H5Fcreate(tile_name(rank, name), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    for (const Field* field = fields; field < fields + field_count; ++field) {
        const Part tile = tile_of(field, rank, ranks);
        const hid_t space = ok(H5Screate_simple(field->axes, tile.count, NULL));
        const hid_t dataset =
            ok(H5Dcreate2(file, field->name, field->type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        char* values = state_of(field, &tile);
        ok(H5Dwrite(dataset, field->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
        free(values);
        H5Dclose(dataset);
        H5Sclose(space);
    }
    ok(H5Fclose(file));
}

static void stitch(hid_t master, const Field* field, int tiles) {
    const hid_t dcpl = ok(H5Pcreate(H5P_DATASET_CREATE));
    for (int rank = 0; rank < tiles; ++rank) {
        const Part tile = tile_of(field, rank, tiles);
        const hid_t in_field = select_part(field, &tile);
        const hid_t in_tile = ok(H5Screate_simple(field->axes, tile.count, NULL));
        char name[name_size];
        ok(H5Pset_virtual(dcpl, in_field, tile_name(rank, name), field->name, in_tile));
        H5Sclose(in_tile);
        H5Sclose(in_field);
    }
    const hid_t space = ok(H5Screate_simple(field->axes, field->dims, NULL));
    const hid_t dataset = ok(H5Dcreate2(master, field->name, field->type, space, H5P_DEFAULT, dcpl, H5P_DEFAULT));
    const hid_t text = text_type();
    char units[name_size] = {0};
    snprintf(units, name_size, "%s", field->units);
    write_attribute(dataset, "units", text, units);
    H5Tclose(text);
    H5Dclose(dataset);
    H5Sclose(space);
    H5Pclose(dcpl);
}

static void write_checkpoint(const Field fields[field_count], int rank, int ranks) {
    write_tile(fields, rank, ranks);
    MPI_Barrier(MPI_COMM_WORLD);  // a master file appears only once its tiles are complete
    if (rank == 0) {
        const hid_t master = ok(H5Fcreate(master_name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        write_attribute(master, "time", H5T_NATIVE_DOUBLE, &checkpoint_time);
        for (int k = 0; k < field_count; ++k) stitch(master, &fields[k], ranks);
        ok(H5Fclose(master));
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

// The restart

static int restores(hid_t master, const Field* field, const Part* mine) {
    const hid_t dataset = ok(H5Dopen2(master, field->name, H5P_DEFAULT));
    const hid_t selection = select_part(field, mine);
    const hid_t dxpl = ok(H5Pcreate(H5P_DATASET_XFER));
    ok(H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE));
    char* values = room_for(field, mine);
    ok(H5Dread(dataset, field->type, H5S_BLOCK, selection, dxpl, values));
    const hid_t text = text_type();
    char units[name_size];
    read_attribute(dataset, "units", text, units);

    char* expected = state_of(field, mine);
    const int same = memcmp(values, expected, size_of(field, mine) * H5Tget_size(field->type)) == 0;
    free(expected);
    free(values);
    H5Tclose(text);
    H5Pclose(dxpl);
    H5Sclose(selection);
    H5Dclose(dataset);
    return same && strcmp(units, field->units) == 0;
}

static int restart(const Field fields[field_count], int rank, int ranks) {
    const hid_t fapl = ok(H5Pcreate(H5P_FILE_ACCESS));
    ok(H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL));
    ok(H5Pset_all_coll_metadata_ops(fapl, 1));
    const hid_t master = ok(H5Fopen(master_name, H5F_ACC_RDONLY, fapl));
    double time = 0;
    read_attribute(master, "time", H5T_NATIVE_DOUBLE, &time);
    int right = time == checkpoint_time;
    for (int k = 0; k < field_count; ++k) {
        const Part mine = columns_of(&fields[k], rank, ranks);
        right &= restores(master, &fields[k], &mine);
    }
    ok(H5Fclose(master));
    H5Pclose(fapl);
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (rank == 0) printf("Restart at time %g on %d ranks: %s\n", time, ranks, right ? "all values right" : "WRONG");
    return right;
}

int main(int argc, char** argv) {
    const int writes = argc == 1 || strcmp(argv[1], "write") == 0;
    const int restarts = argc == 1 || strcmp(argv[1], "restart") == 0;
    if (argc > 2 || !(writes || restarts)) {
        fputs("Usage: tiled_checkpoint [write | restart]\n", stderr);
        return EXIT_FAILURE;
    }
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Field fields[field_count];
    describe(fields);
    if (writes) write_checkpoint(fields, rank, ranks);
    const int right = !restarts || restart(fields, rank, ranks);
    for (int k = 0; k < field_count; ++k) H5Tclose(fields[k].type);
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
