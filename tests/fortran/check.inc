! Include after `contains`. Ends the job with a name if a condition is false.
subroutine check(condition, what)
  logical, intent(in) :: condition
  character(*), intent(in) :: what
  if (condition) return
  write (0, '(2a)') 'wrong: ', what
  call shmem_global_exit(3)
end subroutine
