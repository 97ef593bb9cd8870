! SCR's Fortran names. Each run resumes a count, and saves the next.
program scr_names
  use mpi_f08
  implicit none
  include 'scrf.h'
  character(SCR_MAX_FILENAME) :: name, path
  integer :: error, flag, count, unit

  call MPI_Init()
  call SCR_CONFIG('SCR_CHECKPOINT_INTERVAL=1', name, error)
  call SCR_CONFIG('SCR_CHECKPOINT_INTERVAL ', name, error)
  if (name /= '1') error stop 'config'
  call SCR_INIT(error)
  call SCR_GET_VERSION(name, error)
  if (name(1:1) /= 'v') error stop 'version'

  count = 0
  call SCR_HAVE_RESTART(flag, name, error)
  if (flag == 1) then
    call SCR_CURRENT(name, error)
    call SCR_START_RESTART(name, error)
    call SCR_ROUTE_FILE('count.txt  ', path, error)
    open (newunit=unit, file=path, status='old')
    read (unit, *) count
    close (unit)
    call SCR_COMPLETE_RESTART(1, error)
    print '(a, 1x, a, 1x, i0)', 'resumed', trim(name), count
  end if

  call SCR_START_OUTPUT('nothing', SCR_FLAG_NONE + SCR_FLAG_OUTPUT, error)
  call SCR_COMPLETE_OUTPUT(1, error)
  call SCR_START_CHECKPOINT(error)
  call SCR_COMPLETE_CHECKPOINT(0, error)
  if (error == SCR_SUCCESS) error stop 'invalid'
  call SCR_NEED_CHECKPOINT(flag, error)
  call SCR_START_OUTPUT('counted ', flag*SCR_FLAG_CHECKPOINT, error)
  call SCR_ROUTE_FILE('count.txt', path, error)
  open (newunit=unit, file=path)
  write (unit, *) count + 1
  close (unit)
  call SCR_COMPLETE_OUTPUT(1, error)
  if (error /= SCR_SUCCESS) error stop 'output'
  call SCR_DROP('none', error)
  call SCR_DELETE('none', error)
  call SCR_SHOULD_EXIT(flag, error)
  call SCR_FINALIZE(error)
  call MPI_Finalize()
end program
