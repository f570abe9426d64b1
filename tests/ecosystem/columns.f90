! Writes the interleaved elements of a chunked dataset, reads it back in blocks, and checks the values.
program columns
    use, intrinsic :: iso_fortran_env, only: real64
    use hdf5
    use mpi
    implicit none

    integer, parameter :: share = 300, levels = 20
    integer(hsize_t), parameter :: local(2) = [share, levels]
    character(len=4096) :: path
    integer :: rank, ranks, status, i, k
    integer(hid_t) :: access, creation, transfer, file, in_file, in_memory, dataset
    real(real64) :: values(share, levels)

    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
    call get_command_argument(1, path)
    call h5open_f(status); call check

    call h5pcreate_f(H5P_FILE_ACCESS_F, access, status); call check
    call h5pset_fapl_mpio_f(access, MPI_COMM_WORLD, MPI_INFO_NULL, status); call check
    call h5pcreate_f(H5P_DATASET_CREATE_F, creation, status); call check
    call h5pset_chunk_f(creation, 2, [integer(hsize_t) :: 128, 8], status); call check
    call h5pcreate_f(H5P_DATASET_XFER_F, transfer, status); call check
    call h5pset_dxpl_mpio_f(transfer, H5FD_MPIO_COLLECTIVE_F, status); call check
    call h5fcreate_f(trim(path), H5F_ACC_TRUNC_F, file, status, access_prp=access); call check
    call h5screate_simple_f(2, local * [ranks, 1], in_file, status); call check
    call h5screate_simple_f(2, local, in_memory, status); call check
    call h5dcreate_f(file, "field", H5T_NATIVE_DOUBLE, in_file, dataset, status, creation); call check

    values = field(rank, ranks)
    call select_share(rank, ranks)
    call h5dwrite_f(dataset, H5T_NATIVE_DOUBLE, values, local, status, in_memory, in_file, transfer); call check
    call select_share(rank * share, 1)
    call h5dread_f(dataset, H5T_NATIVE_DOUBLE, values, local, status, in_memory, in_file, transfer); call check
    if (any(nint(values) /= nint(field(rank * share, 1)))) error stop "wrong values"

    call h5dclose_f(dataset, status); call check
    call h5fclose_f(file, status); call check
    call h5close_f(status); call check
    if (rank == 0) print "(a)", "values right"
    call MPI_Finalize(status)

contains

    subroutine check
        if (status < 0) error stop "an HDF5 call failed"
    end subroutine

    subroutine select_share(first, stride)
        integer, intent(in) :: first, stride
        call h5sselect_hyperslab_f(in_file, H5S_SELECT_SET_F, [integer(hsize_t) :: first, 0], local, status, &
                                   [integer(hsize_t) :: stride, 1]); call check
    end subroutine

    function field(first, stride)
        integer, intent(in) :: first, stride
        real(real64) :: field(share, levels)
        field = reshape([((first + i * stride + 1000000 * k, i = 0, share - 1), k = 0, levels - 1)], shape(field))
    end function
end program
