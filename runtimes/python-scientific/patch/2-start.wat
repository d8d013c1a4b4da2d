;; The entry point, the stack, and the way to the host.

;; The first run makes the snapshot. Every run from the snapshot calls the function that it names.
(func (export "_start")
  (global.set $stack (i32.const 0xfefff0))
  (if (i32.eqz (i32.load (i32.const 0xff0000)))
    (then (call $prepare) (return)))
  (i32.store (i32.const 0xfefff0) (call $arguments))
  (i32.store (i32.const 0xfefff4) (call $variables))
  (if (i32.eqz (call $call (i32.load (i32.const 0xff0000)) (i32.const 0xfefff0) (i32.const 2) (i32.const 0)))
    (then (call $print_error) (call $exit (i32.const 1))))
  (drop (call $flush (i32.const 0))))

;; Starts the interpreter, runs the first argument as Python, and writes out the memory.
(func $prepare
  (call $construct)
  (call $start_interpreter)
  ;; The build lets CPython use 128 KiB of the stack. This gives it 10 MiB, and has it abort only
  ;; far past the point where it raises RecursionError.
  (drop (call $set_stack (call $thread) (i32.const 0x5f0000) (i32.const 0xa00000)))
  (i32.store offset=792 (call $thread) (i32.const 0x100000))
  (call $run_source (call $text (call $item (call $arguments) (i32.const 1))))
  (call $forget_mounts)
  (call $write_memory))

;; Writes each page above the stack to the snapshot's file, at its own address.
(func $write_memory (local $page i32)
  (local.set $page (i32.const 0xff))
  (i32.store (i32.const 0xfefff4) (i32.const 0x10000))
  (loop $next
    (i32.store (i32.const 0xfefff0) (i32.shl (local.get $page) (i32.const 16)))
    (if (call $write_at (i32.load (i32.const 0xff0004)) (i32.const 0xfefff0) (i32.const 1)
          (i64.load32_u (i32.const 0xfefff0)) (i32.const 0xfefff8))
      (then (unreachable)))
    (local.set $page (i32.add (local.get $page) (i32.const 1)))
    (br_if $next (i32.lt_u (local.get $page) (memory.size)))))

;; Makes each nested deallocation take some of the stack. Freeing a long chain of objects recurses
;; through functions that take none, so CPython would never see that it should put the rest off.
(func (export "_Py_Dealloc") (param $object i32)
  (global.set $stack (i32.sub (global.get $stack) (i32.const 1024)))
  (call $deallocate (local.get $object))
  (global.set $stack (i32.add (global.get $stack) (i32.const 1024))))

;; Passes over the folder "." that the host opens for programs which know no working folder. With it,
;; C's library would look there for an absolute path that is in no mount.
(func (export "internal_register_preopened_fd_unlocked") (param $folder i32) (param $name i32) (result i32)
  (if (i32.eq (i32.load8_u (local.get $name)) (i32.const 0x2e (; "." ;)))
    (then (return (i32.const 0))))
  (call $add_mount (local.get $folder) (local.get $name)))

;; Serves `_host.call(frame)`. The frame's first word chooses a function, in the order of
;; `door.Function`, and the rest are its arguments. Its error number replaces the first word.
(func (export "host_door_call") (param $frame i32) (param i32 i32 i32) (result i32)
  (i32.store (local.get $frame)
    (call $dispatch
      (i32.load offset=0 (local.get $frame))
      (i32.load offset=4 (local.get $frame))
      (i32.load offset=8 (local.get $frame))
      (i32.load offset=12 (local.get $frame))
      (i32.load offset=16 (local.get $frame))
      (i32.load offset=20 (local.get $frame))
      (i32.load offset=24 (local.get $frame))))
  (i32.const 0))

(func $dispatch (param $function i32) (param $a i32) (param $b i32) (param $c i32)
  (param $d i32) (param $e i32) (param $f i32) (result i32)
  (if (i32.eq (local.get $function) (i32.const 0))
    (then (return (call $pipe (local.get $a)))))
  (if (i32.eq (local.get $function) (i32.const 1))
    (then (return (call $start (local.get $a) (local.get $b) (local.get $c) (local.get $d)
      (local.get $e) (local.get $f)))))
  (if (i32.eq (local.get $function) (i32.const 2))
    (then (return (call $wait (local.get $a) (local.get $b)))))
  (if (i32.eq (local.get $function) (i32.const 3))
    (then (return (call $kill (local.get $a)))))
  (if (i32.eq (local.get $function) (i32.const 4))
    (then (return (call $is_executable (local.get $a) (local.get $b) (local.get $c) (local.get $d)))))
  (if (i32.eq (local.get $function) (i32.const 5))
    (then (return (call $set_executable (local.get $a) (local.get $b) (local.get $c) (local.get $d)))))
  (if (i32.eq (local.get $function) (i32.const 6))
    (then (return (call $call_input (local.get $a) (local.get $b) (local.get $c)))))
  (if (i32.eq (local.get $function) (i32.const 7))
    (then (return (call $call_output (local.get $a) (local.get $b) (local.get $c)))))
  ;; The last sets the patch's first four variables.
  (i32.store (i32.const 0xff0000) (local.get $a))
  (i32.store (i32.const 0xff0004) (local.get $b))
  (i32.store (i32.const 0xff0008) (local.get $c))
  (i32.store (i32.const 0xff000c) (local.get $d))
  (i32.const 0))
