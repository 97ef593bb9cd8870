! libbelay for Fortran 2018. belay.h describes each call. Compile this file with your program, and link with -lbelay.
!
! A protected array must have the TARGET attribute, or the compiler may assume that a restore leaves it alone.
module belay
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  implicit none
  private
  public :: belay_attach, belay_rank, belay_ranks, belay_protect, belay_unprotect, belay_restore, belay_safepoint
  public :: belay_checkpoint, belay_size, belay_read, belay_request, belay_wait, belay_detach, belay_error, c_loc

  integer, parameter, public :: BELAY_OK = 0, BELAY_FRESH = 1, BELAY_STOP = 2, BELAY_RESTART = 3
  integer, parameter, public :: BELAY_E_INVALID = -1, BELAY_E_UNREACHABLE = -2, BELAY_E_REFUSED = -3, BELAY_E_MISMATCH = -4
  integer, parameter, public :: BELAY_E_LOST = -5, BELAY_E_FAILED = -6, BELAY_E_ENDED = -7, BELAY_E_SYSTEM = -9
  integer, parameter, public :: BELAY_E_NOT_FOUND = -10
  integer, parameter, public :: BELAY_COMMITTED = 1, BELAY_DURABLE = 2, BELAY_FREE = 1, BELAY_SPARE = 2
  integer, parameter, public :: BELAY_EXIT_STOPPED = 75

  type, public :: belay_t
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! The last error, if it was this module's own.
  character(:), allocatable :: refusal

  interface belay_protect
    module procedure protect_bytes, protect_int8, protect_int16, protect_int32, protect_int64, protect_real32, &
      protect_real64, protect_complex32, protect_complex64, protect_logical, protect_character
  end interface

  interface belay_restore
    module procedure restore_32, restore_64
  end interface

  interface belay_safepoint
    module procedure safepoint_32, safepoint_64
  end interface

  interface belay_checkpoint
    module procedure checkpoint_32, checkpoint_64
  end interface

  interface
    integer(c_int) function c_attach_with(name, rank, ranks, flags, b) bind(c, name='belay_attach_with')
      import
      type(c_ptr), value :: name
      integer(c_int), value :: rank, ranks, flags
      type(c_ptr), intent(out) :: b
    end function
    integer(c_int) function c_rank(b) bind(c, name='belay_rank')
      import
      type(c_ptr), value :: b
    end function
    integer(c_int) function c_ranks(b) bind(c, name='belay_ranks')
      import
      type(c_ptr), value :: b
    end function
    integer(c_int) function c_protect(b, name, address, bytes) bind(c, name='belay_protect')
      import
      type(c_ptr), value :: b, address
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_unprotect(b, name) bind(c, name='belay_unprotect')
      import
      type(c_ptr), value :: b
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_restore(b, step) bind(c, name='belay_restore')
      import
      type(c_ptr), value :: b
      integer(c_int64_t), intent(inout) :: step
    end function
    integer(c_int) function c_safepoint(b, step) bind(c, name='belay_safepoint')
      import
      type(c_ptr), value :: b
      integer(c_int64_t), value :: step
    end function
    integer(c_int) function c_checkpoint(b, step) bind(c, name='belay_checkpoint')
      import
      type(c_ptr), value :: b
      integer(c_int64_t), value :: step
    end function
    integer(c_int) function c_size(b, rank, name, bytes) bind(c, name='belay_size')
      import
      type(c_ptr), value :: b
      integer(c_int), value :: rank
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), intent(out) :: bytes
    end function
    integer(c_int) function c_read(b, rank, name, offset, address, bytes) bind(c, name='belay_read')
      import
      type(c_ptr), value :: b, address
      integer(c_int), value :: rank
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: offset
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_request(b, next) bind(c, name='belay_request')
      import
      type(c_ptr), value :: b
      integer(c_int), value :: next
    end function
    integer(c_int) function c_wait(b, level) bind(c, name='belay_wait')
      import
      type(c_ptr), value :: b
      integer(c_int), value :: level
    end function
    integer(c_int) function c_detach(b) bind(c, name='belay_detach')
      import
      type(c_ptr), value :: b
    end function
    type(c_ptr) function c_error() bind(c, name='belay_error')
      import
    end function
    integer(c_size_t) function strlen(string) bind(c)
      import
      type(c_ptr), value :: string
    end function
  end interface

contains

  ! What is left out comes from BELAY_JOB and from the launcher.
  integer function belay_attach(b, job, rank, ranks, flags) result(code)
    type(belay_t), intent(out) :: b
    character(*), intent(in), optional :: job
    integer, intent(in), optional :: rank, ranks, flags
    character(:, c_char), allocatable, target :: name
    type(c_ptr) :: address
    address = c_null_ptr
    if (present(job)) then
      name = text(job)
      address = c_loc(name)
    end if
    code = noted(c_attach_with(address, given(rank, -1), given(ranks, -1), given(flags, 0), b%handle))
  end function

  integer function belay_rank(b) result(code)
    type(belay_t), intent(in) :: b
    code = noted(c_rank(b%handle))
  end function

  integer function belay_ranks(b) result(code)
    type(belay_t), intent(in) :: b
    code = noted(c_ranks(b%handle))
  end function

  ! For derived types, and whatever else has no form of its own below.
  integer function protect_bytes(b, name, address, bytes) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    type(c_ptr), intent(in) :: address
    integer(int64), intent(in) :: bytes
    code = noted(c_protect(b%handle, text(name), address, int(bytes, c_size_t)))
  end function

  integer function protect_array(b, name, contiguous, array, bits) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    logical, intent(in) :: contiguous
    type(*), target :: array(..)
    integer, intent(in) :: bits
    if (size(array, kind=int64) == 0) then
      code = protect_bytes(b, name, c_null_ptr, 0_int64)
    else if (contiguous) then
      code = protect_bytes(b, name, c_loc(array), size(array, kind=int64)*(bits/8))
    else
      refusal = "region '"//trim(name)//"' is not contiguous: protect the whole array, or a copy that you keep"
      code = BELAY_E_INVALID
    end if
  end function

  integer function protect_int8(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    integer(int8), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_int16(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    integer(int16), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_int32(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    integer(int32), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_int64(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    integer(int64), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_real32(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    real(real32), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_real64(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    real(real64), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_complex32(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    complex(real32), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_complex64(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    complex(real64), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_logical(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    logical, target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function protect_character(b, name, array) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    character(*), target, intent(inout) :: array(..)
    code = protect_array(b, name, is_contiguous(array), array, storage_size(array))
  end function

  integer function belay_unprotect(b, name) result(code)
    type(belay_t), intent(in) :: b
    character(*), intent(in) :: name
    code = noted(c_unprotect(b%handle, text(name)))
  end function

  integer function restore_64(b, step) result(code)
    type(belay_t), intent(in) :: b
    integer(int64), intent(out) :: step
    step = 0
    code = noted(c_restore(b%handle, step))
  end function

  integer function restore_32(b, step) result(code)
    type(belay_t), intent(in) :: b
    integer(int32), intent(out) :: step
    integer(int64) :: wide
    code = restore_64(b, wide)
    step = int(min(wide, int(huge(step), int64)), int32)
    if (step /= wide) then
      refusal = 'the saved step needs a 64-bit integer'
      code = BELAY_E_MISMATCH
    end if
  end function

  integer function safepoint_64(b, step) result(code)
    type(belay_t), intent(in) :: b
    integer(int64), intent(in) :: step
    code = noted(c_safepoint(b%handle, step))
  end function

  integer function safepoint_32(b, step) result(code)
    type(belay_t), intent(in) :: b
    integer(int32), intent(in) :: step
    code = safepoint_64(b, int(step, int64))
  end function

  integer function checkpoint_64(b, step) result(code)
    type(belay_t), intent(in) :: b
    integer(int64), intent(in) :: step
    code = noted(c_checkpoint(b%handle, step))
  end function

  integer function checkpoint_32(b, step) result(code)
    type(belay_t), intent(in) :: b
    integer(int32), intent(in) :: step
    code = checkpoint_64(b, int(step, int64))
  end function

  integer function belay_size(b, rank, name, bytes) result(code)
    type(belay_t), intent(in) :: b
    integer, intent(in) :: rank
    character(*), intent(in) :: name
    integer(int64), intent(out) :: bytes
    code = noted(c_size(b%handle, int(rank, c_int), text(name), bytes))
  end function

  integer function belay_read(b, rank, name, offset, address, bytes) result(code)
    type(belay_t), intent(in) :: b
    integer, intent(in) :: rank
    character(*), intent(in) :: name
    integer(int64), intent(in) :: offset, bytes
    type(c_ptr), intent(in) :: address
    code = noted(c_read(b%handle, int(rank, c_int), text(name), offset, address, int(bytes, c_size_t)))
  end function

  integer function belay_request(b, next) result(code)
    type(belay_t), intent(in) :: b
    integer, intent(in) :: next
    code = c_request(b%handle, int(next, c_int))
  end function

  integer function belay_wait(b, level) result(code)
    type(belay_t), intent(in) :: b
    integer, intent(in) :: level
    code = noted(c_wait(b%handle, int(level, c_int)))
  end function

  integer function belay_detach(b) result(code)
    type(belay_t), intent(inout) :: b
    code = noted(c_detach(b%handle))
    b%handle = c_null_ptr
  end function

  function belay_error() result(sentence)
    character(:), allocatable :: sentence
    character(kind=c_char), pointer :: letters(:)
    if (allocated(refusal)) then
      sentence = refusal
    else
      call c_f_pointer(c_error(), letters, [strlen(c_error())])
      allocate (character(size(letters)) :: sentence)
      sentence = transfer(letters, sentence)
    end if
  end function

  integer function noted(code)
    integer(c_int), intent(in) :: code
    if (code < 0 .and. allocated(refusal)) deallocate (refusal)
    noted = code
  end function

  function text(name)
    character(*), intent(in) :: name
    character(len_trim(name) + 1, c_char) :: text
    text = trim(name)//c_null_char
  end function

  integer(c_int) function given(number, otherwise)
    integer, intent(in), optional :: number
    integer, intent(in) :: otherwise
    given = otherwise
    if (present(number)) given = number
  end function
end module
