;; The default build's entry points, and its way to the host.
;;
;; It has one more variable:
;;   16  the address and the length of the tool's description

(func $variables (result i32) (i32.const 0xa00000))

(func (export "tools#describe") (result i32)
  (i32.add (call $variables) (i32.const 16)))

;; The first run makes the snapshot. Every run from the snapshot calls the function that it names, with
;; the tool's name and its input, for the address of the result.
(func (export "tools#call") (param i32 i32 i32 i32) (result i32)
  (if (i32.eqz (i32.load (call $variables)))
    (then (call $prepare) (call $exit (i32.const 0))))
  (call $address_of
    (call $main (call $bytes (local.get 0) (local.get 1)) (call $bytes (local.get 2) (local.get 3)))))

;; Starts the interpreter, imports app.py, and writes out the memory.
(func $prepare (local $name i32)
  (call $construct)
  (call $start_interpreter (i32.const 0))
  ;; CPython raises RecursionError 256 KiB from the end of the stack, and aborts only far past that.
  (i32.store offset=712 (call $thread) (i32.const 0x40000))
  (i32.store offset=716 (call $thread) (i32.const 0x10000))
  (i32.store (local.tee $name (call $room)) (i32.const 0x707061 (; "app" ;)))
  (if (i32.eqz (call $import (local.get $name))) (then (call $print_error) (call $exit (i32.const 1))))
  (call $forget_files)
  (call $write_memory))

(func $write_page (param $file i32) (param $page i32) (local $result i32)
  (local.set $result (i32.sub (global.get $stack) (i32.const 16)))
  (call $write_at (local.get $file) (local.get $page) (i32.const 0x10000)
    (i64.extend_i32_u (local.get $page)) (local.get $result))
  (if (i32.load8_u (local.get $result)) (then (unreachable))))

;; The component has no sockets to import, so the two ways to get to one fail.
(func (export "socket") (param i32 i32 i32) (result i32)
  (i32.store (call $errno) (i32.const 58 (; ENOTSUP ;)))
  (i32.const -1))

(func (export "getaddrinfo") (param i32 i32 i32 i32) (result i32)
  (i32.const -4 (; EAI_FAIL ;)))

;; Calls the function that has this number in `system.Function`.
(func $dispatch (param $function i32) (param $a i32) (param $b i32) (param $c i32)
  (param $d i32) (param $e i32) (param $f i32) (result i32)
  (if (i32.eq (local.get $function) (i32.const 2)) (then (call $free (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 3)) (then (call $arguments (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 4)) (then (call $environment (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 5)) (then (call $exit (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 6)) (then (return (call $stdin))))
  (if (i32.eq (local.get $function) (i32.const 7)) (then (return (call $stdout))))
  (if (i32.eq (local.get $function) (i32.const 8)) (then (return (call $stderr))))
  (if (i32.eq (local.get $function) (i32.const 9)) (then (call $pipe (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 10))
    (then (call $read (local.get $a) (i64.extend_i32_u (local.get $b)) (local.get $c))))
  (if (i32.eq (local.get $function) (i32.const 11))
    (then (call $write (local.get $a) (local.get $b) (local.get $c) (local.get $d))))
  ;; A stream that is not given is 0, which no handle is.
  (if (i32.eq (local.get $function) (i32.const 12))
    (then (call $start (local.get $a) (local.get $b)
      (i32.ne (local.get $c) (i32.const 0)) (local.get $c)
      (i32.ne (local.get $d) (i32.const 0)) (local.get $d)
      (i32.ne (local.get $e) (i32.const 0)) (local.get $e) (local.get $f))))
  (if (i32.eq (local.get $function) (i32.const 13)) (then (call $wait (local.get $a) (local.get $b))))
  (if (i32.eq (local.get $function) (i32.const 14)) (then (call $kill (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 15)) (then (return (call $watch_reader (local.get $a)))))
  (if (i32.eq (local.get $function) (i32.const 16)) (then (return (call $watch_writer (local.get $a)))))
  (if (i32.eq (local.get $function) (i32.const 17)) (then (return (call $watch_process (local.get $a)))))
  (if (i32.eq (local.get $function) (i32.const 18))
    (then (return (call $watch_clock (i64.load (local.get $a))))))
  (if (i32.eq (local.get $function) (i32.const 19))
    (then (call $poll (local.get $a) (local.get $b) (local.get $c))))
  (if (i32.eq (local.get $function) (i32.const 20)) (then (call $drop_reader (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 21)) (then (call $drop_writer (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 22)) (then (call $drop_process (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 23)) (then (call $drop_pollable (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 24)) (then (call $drop_error (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 25)) (then (call $folders (local.get $a))))
  (if (i32.eq (local.get $function) (i32.const 26))
    (then (call $is_executable (local.get $a) (local.get $b) (local.get $c) (local.get $d))))
  (if (i32.eq (local.get $function) (i32.const 27))
    (then (call $set_executable (local.get $a) (local.get $b) (local.get $c) (local.get $d) (local.get $e))))
  (if (i32.eq (local.get $function) (i32.const 28))
    (then (call $open (local.get $a) (i32.const 0) (local.get $b) (local.get $c)
      (i32.const 1 (; create ;)) (i32.const 2 (; write ;)) (local.get $d))))
  (i32.const 0))
