! Prints the time that each of five checkpoints of 512 MiB blocks for.
program capture
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use belay
  implicit none
  real(real64), allocatable, target :: state(:)
  type(belay_t) :: job
  integer(int64) :: before, after, rate
  integer :: round

  allocate (state(64*1024*1024))
  if (belay_attach(job) < 0) error stop belay_error()
  if (belay_protect(job, 'state', state) < 0) error stop belay_error()
  do round = 1, 5
    call random_number(state)
    call system_clock(before, rate)
    if (belay_checkpoint(job, round) < 0) error stop belay_error()
    call system_clock(after)
    if (belay_wait(job, BELAY_DURABLE) < 0) error stop belay_error()
    print '(a, f10.6)', '= ', real(after - before, real64)/rate
  end do
end program
