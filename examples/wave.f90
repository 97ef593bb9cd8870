! A plucked string, split over MPI ranks.
!
!   mpiexec -n 2 wave STEPS
program wave
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, output_unit, real64
  use mpi_f08
  use belay
  implicit none

  integer, parameter :: cells = 100000
  real(real64), target :: height(0:cells + 1), speed(cells)
  type(belay_t) :: job
  integer(int64) :: step, steps
  integer :: rank, ranks, result, i
  real(real64) :: energy
  character(32) :: argument

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call get_command_argument(1, argument)
  read (argument, *) steps

  call check(belay_attach(job, rank=rank, ranks=ranks))
  call check(belay_protect(job, 'height', height))
  call check(belay_protect(job, 'speed', speed))

  result = BELAY_RESTART
  do while (result == BELAY_RESTART)
    result = belay_restore(job, step)
    call check(result)
    if (result == BELAY_FRESH) then
      height = [(sin(real(rank*cells + i, real64)/50), i=0, cells + 1)]
      speed = 0
    end if
    call say('from step', step)
    do
      result = belay_safepoint(job, step)
      call check(result)
      if (result /= BELAY_OK .or. step == steps) exit
      call advance()
      step = step + 1
    end do
  end do

  if (result == BELAY_OK) then
    call MPI_Reduce(sum(speed**2), energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD)
    if (rank == 0) print '(a, es24.17)', 'kinetic energy ', energy
    call check(belay_detach(job))
  end if
  call MPI_Finalize()
  if (result == BELAY_STOP) stop BELAY_EXIT_STOPPED, quiet=.true.

contains

  subroutine advance()
    integer :: left, right
    left = merge(MPI_PROC_NULL, rank - 1, rank == 0)
    right = merge(MPI_PROC_NULL, rank + 1, rank == ranks - 1)
    call MPI_Sendrecv(height(cells), 1, MPI_DOUBLE_PRECISION, right, 0, &
                      height(0), 1, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(height(1), 1, MPI_DOUBLE_PRECISION, left, 0, &
                      height(cells + 1), 1, MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    speed = speed + (height(0:cells - 1) - 2*height(1:cells) + height(2:cells + 1))/2
    height(1:cells) = height(1:cells) + speed
  end subroutine

  subroutine say(words, number)
    character(*), intent(in) :: words
    integer(int64), intent(in) :: number
    if (rank == 0) print '(a, 1x, i0)', words, number
    flush (output_unit)
  end subroutine

  subroutine check(code)
    integer, intent(in) :: code
    if (code >= 0) return
    write (error_unit, '(a)') belay_error()
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine
end program
