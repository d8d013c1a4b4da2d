;; The scientific build's entry point, and its way to the host.
;;
;; It has these variables too:
;;   16  the Python function that tries a call of a function in Cython again
;;   20  the type of such functions
;;   24  the ufunc for which numpy is choosing a loop, while it is
;;   28  the type of the error for a value that does not fit in an index
;;   32  that error's message

(func $variables (result i32) (i32.const 0xff0000))

;; The first run makes the snapshot. Every run from the snapshot calls the function that it names.
(func (export "_start")
  (global.set $stack (call $variables))
  (if (i32.load (call $variables))
    (then (drop (call $main (call $arguments) (call $environment))))
    (else (call $prepare))))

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

(func $write_page (param $file i32) (param $page i32) (local $buffer i32)
  (local.set $buffer (i32.sub (global.get $stack) (i32.const 16)))
  (i32.store offset=0 (local.get $buffer) (local.get $page))
  (i32.store offset=4 (local.get $buffer) (i32.const 0x10000))
  (if (call $write_at (local.get $file) (local.get $buffer) (i32.const 1) (i64.extend_i32_u (local.get $page))
        (i32.add (local.get $buffer) (i32.const 8)))
    (then (unreachable))))

;; Passes over the folder "." that the host opens for programs which know no working folder. With it,
;; C's library would look there for an absolute path that is in no mount.
(func (export "internal_register_preopened_fd_unlocked") (param $folder i32) (param $name i32) (result i32)
  (if (i32.eq (i32.load8_u (local.get $name)) (i32.const 0x2e (; "." ;)))
    (then (return (i32.const 0))))
  (call $add_mount (local.get $folder) (local.get $name)))

;; Calls the function that has this number in `host.Function`, and gives its error number.
(func $dispatch (param $function i32) (param $a i32) (param $b i32) (param $c i32)
  (param $d i32) (param $e i32) (param $f i32) (result i32)
  (if (i32.eq (local.get $function) (i32.const 2))
    (then (return (call $pipe (local.get $a)))))
  (if (i32.eq (local.get $function) (i32.const 3))
    (then (return (call $start (local.get $a) (local.get $b) (local.get $c) (local.get $d)
      (local.get $e) (local.get $f)))))
  (if (i32.eq (local.get $function) (i32.const 4))
    (then (return (call $wait (local.get $a) (local.get $b)))))
  (if (i32.eq (local.get $function) (i32.const 5))
    (then (return (call $kill (local.get $a)))))
  (if (i32.eq (local.get $function) (i32.const 6))
    (then (return (call $is_executable (local.get $a) (local.get $b) (local.get $c) (local.get $d)))))
  (if (i32.eq (local.get $function) (i32.const 7))
    (then (return (call $set_executable (local.get $a) (local.get $b) (local.get $c) (local.get $d)))))
  (if (i32.eq (local.get $function) (i32.const 8))
    (then (return (call $call_input (local.get $a) (local.get $b) (local.get $c)))))
  (if (i32.eq (local.get $function) (i32.const 9))
    (then (return (call $call_output (local.get $a) (local.get $b) (local.get $c)))))
  (unreachable))
