! SCR's constants for Fortran, in fixed or free form. It is installed as scrf.h.
      INTEGER, PARAMETER :: SCR_SUCCESS = 0, SCR_MAX_FILENAME = 1024
      INTEGER, PARAMETER :: SCR_FLAG_NONE = 0, SCR_FLAG_CHECKPOINT = 1
      INTEGER, PARAMETER :: SCR_FLAG_OUTPUT = 2
