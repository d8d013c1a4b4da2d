;; What both builds need: the snapshot, a safe stack, Linux's error numbers and the door to the host.

;; Writes each page above the stack to the snapshot's file, at its own address.
(func $write_memory (local $page i32)
  (local.set $page (call $variables))
  (loop $next
    (call $write_page (i32.load offset=4 (call $variables)) (local.get $page))
    (local.set $page (i32.add (local.get $page) (i32.const 0x10000)))
    (br_if $next (i32.lt_u (i32.shr_u (local.get $page) (i32.const 16)) (memory.size)))))

;; Takes 16 bytes of the stack for the rest of the run.
(func $room (result i32)
  (global.set $stack (i32.sub (global.get $stack) (i32.const 16)))
  (global.get $stack))

;; Calls the Python function that serves a run.
(func $main (param $first i32) (param $second i32) (result i32) (local $values i32) (local $result i32)
  (local.set $values (call $room))
  (i32.store offset=0 (local.get $values) (local.get $first))
  (i32.store offset=4 (local.get $values) (local.get $second))
  (local.set $result
    (call $call (i32.load (call $variables)) (local.get $values) (i32.const 2) (i32.const 0)))
  (if (i32.eqz (local.get $result)) (then (call $print_error) (call $exit (i32.const 1))))
  (drop (call $flush (i32.const 0)))
  (local.get $result))

;; Makes each nested deallocation take some of the stack. Freeing a long chain of objects recurses
;; through functions that take none, so CPython would never see that it should put the rest off.
(func (export "_Py_Dealloc") (param $object i32)
  (global.set $stack (i32.sub (global.get $stack) (i32.const 1024)))
  (call $deallocate (local.get $object))
  (global.set $stack (i32.add (global.get $stack) (i32.const 1024))))

;; Marks the OSError that is made from C's `errno`. All such errors come through here.
(func (export "PyErr_SetFromErrnoWithFilenameObjects") (param i32 i32 i32) (result i32)
  (i32.store offset=12 (call $variables) (i32.ne (i32.load offset=8 (call $variables)) (i32.const 0)))
  (call $raise_errno (local.get 0) (local.get 1) (local.get 2))
  (i32.store offset=12 (call $variables) (i32.const 0)))

;; Gives a marked error Linux's number and message, which are its first two arguments.
(func (export "OSError_new") (param $type i32) (param $values i32) (param $named i32) (result i32)
  (local $pair i32)
  (if (i32.load offset=12 (call $variables))
    (then
      (i32.store offset=12 (call $variables) (i32.const 0))
      (local.set $pair
        (call $item (i32.load offset=8 (call $variables))
          (call $value_of (call $tuple_item (local.get $values) (i32.const 0)))))
      (if (i32.eqz (local.get $pair)) (then (return (i32.const 0))))
      (drop (call $set_tuple_item (local.get $values) (i32.const 0) (call $new_item (local.get $pair) (i32.const 0))))
      (drop (call $set_tuple_item (local.get $values) (i32.const 1) (call $new_item (local.get $pair) (i32.const 1))))))
  (call $new_os_error (local.get $type) (local.get $values) (local.get $named)))

;; Serves `door.call`, in the place of a function of `_imp` that only a subinterpreter could use. It is
;; given the address of some words: the first chooses a function, and the rest are its arguments.
(func (export "_imp__override_multi_interp_extensions_check") (param i32) (param $address i32) (result i32)
  (local $frame i32) (local $function i32)
  (local.set $frame (call $address_of (local.get $address)))
  (local.set $function (i32.load (local.get $frame)))
  (if (i32.eq (local.get $function) (i32.const 0 (; VARIABLES ;)))
    (then (return (call $int (call $variables)))))
  (if (i32.eq (local.get $function) (i32.const 1 (; COPY ;)))
    (then
      (memory.copy (i32.load offset=4 (local.get $frame)) (i32.load offset=8 (local.get $frame))
        (i32.load offset=12 (local.get $frame)))
      (return (call $int (i32.const 0)))))
  (call $int
    (call $dispatch (local.get $function)
      (i32.load offset=4 (local.get $frame))
      (i32.load offset=8 (local.get $frame))
      (i32.load offset=12 (local.get $frame))
      (i32.load offset=16 (local.get $frame))
      (i32.load offset=20 (local.get $frame))
      (i32.load offset=24 (local.get $frame)))))
