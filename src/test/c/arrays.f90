! Saves or restores arrays of several kinds and ranks, and prints what the module says of each call.
program arrays
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use belay
  implicit none

  type :: particle
    real(real64) :: place(3)
    integer :: kind
  end type

  type(belay_t) :: job
  real(real64), allocatable, target :: grid(:, :, :)
  complex(real32), target :: modes(5)
  integer, target :: count
  character(7), target :: words(2)
  type(particle), target :: particles(4)
  integer(int64) :: step, bytes
  integer :: i

  allocate (grid(10, 20, 30), source=0.0_real64)
  call say('attach', belay_attach(job))
  call say('strided', belay_protect(job, 'strided', grid(1:10:2, :, :)))
  call say('row', belay_protect(job, 'row', grid(1, :, 1)))
  call say('backwards', belay_protect(job, 'backwards', modes(5:1:-1)))
  call say('grid', belay_protect(job, 'grid  ', grid(:, :, 2:30)))
  call say('modes', belay_protect(job, 'modes', modes))
  call say('count', belay_protect(job, 'count', count))
  call say('words', belay_protect(job, 'words', words))
  call say('particles', belay_protect(job, 'particles', c_loc(particles), size(particles, kind=int64)*storage_size(particles)/8))
  if (belay_restore(job, step) == BELAY_FRESH) then
    grid = reshape([(real(i, real64), i=1, size(grid))], shape(grid))
    modes = (1, 2)
    count = 42
    words = ['first  ', 'second ']
    particles%kind = [1, 2, 3, 4]
    call say('checkpoint', belay_checkpoint(job, 9))
    call say('wait', belay_wait(job, BELAY_DURABLE))
  else
    call say('size', belay_size(job, 0, 'grid', bytes))
    print '(a, 7(1x, i0), 1x, a)', 'restored', step, bytes, int(grid(1, 1, 1)), int(grid(10, 20, 30)), int(modes(5)%im), &
      count, particles(4)%kind, words(2)
  end if
  call say('detach', belay_detach(job))

contains

  subroutine say(what, code)
    character(*), intent(in) :: what
    integer, intent(in) :: code
    if (code < 0) print '(a, ": ", a)', what, belay_error()
  end subroutine
end program
