;; Lets an int64 serve as an index.
;;
;; Indices have 32 bits, and numpy and scipy expect the default integer to be cast to them safely.

;; Whether a cast is one of an integer to an index, under the rule "safe".
(func $is_to_index (param $from i32) (param $to i32) (param $rule i32) (result i32)
  (if (i32.or (i32.ne (local.get $rule) (i32.const 2)) (i32.eqz (local.get $to)))
    (then (return (i32.const 0))))
  (i32.and
    (i32.le_u (call $number (local.get $from)) (i32.const 9))
    (i32.eq (call $number (local.get $to)) (i32.const 7))))

;; np.bincount(a) and np.repeat(a, counts). The cast itself refuses a value that does not fit.
(func (export "PyArray_CanCastArrayTo") (param $array i32) (param $to i32) (param $rule i32) (result i32)
  (local $from i32) (local $can i32)
  (local.set $from (i32.load offset=28 (local.get $array)))
  (local.set $can (call $can_cast_array (local.get $array) (local.get $to) (local.get $rule)))
  (if (i32.load offset=24 (call $variables))
    (then (return (call $suits_loop (local.get $can) (local.get $from) (local.get $to) (local.get $rule)))))
  (i32.or (local.get $can) (call $is_to_index (local.get $from) (local.get $to) (local.get $rule))))

(func (export "PyArray_CanCastTypeTo") (param $from i32) (param $to i32) (param $rule i32) (result i32)
  (local $can i32)
  (local.set $can (call $can_cast (local.get $from) (local.get $to) (local.get $rule)))
  (if (i32.load offset=24 (call $variables))
    (then (return (call $suits_loop (local.get $can) (local.get $from) (local.get $to) (local.get $rule)))))
  (local.get $can))

;; Whether an operand may be cast for a loop of the ufunc, given whether numpy would allow that.
(func $suits_loop (param $can i32) (param $from i32) (param $to i32) (param $rule i32) (result i32)
  (if (i32.eqz (local.get $to)) (then (return (local.get $can))))
  ;; np.left_shift(indices, 20) must get the loop for indices, which checks its results.
  (if (i32.and
        (i32.eq (call $number (local.get $from)) (i32.const 7))
        (i32.eq (call $number (local.get $to)) (i32.const 5)))
    (then (if (i32.and (i32.eq (local.get $rule) (i32.const 2)) (call $has_loop_for (i32.const 7)))
      (then (return (i32.const 0))))))
  ;; scipy.special.eval_hermite(n, x), whose loops take only a C long
  (i32.or (local.get $can)
    (i32.and (call $is_to_index (local.get $from) (local.get $to) (local.get $rule))
      (i32.eqz (call $has_loop_for (i32.const 9))))))

(func (export "ufunc_loop_matches") (param $ufunc i32) (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)
  (result i32)
  (i32.store offset=24 (call $variables) (local.get $ufunc))
  (call $loop_matches (local.get $ufunc) (local.get 1) (local.get 2) (local.get 3) (local.get 4)
    (local.get 5) (local.get 6) (local.get 7) (local.get 8) (local.get 9) (local.get 10))
  (i32.store offset=24 (call $variables) (i32.const 0)))

;; Whether one of that ufunc's loops takes or gives the dtype with this number.
(func $has_loop_for (param $number i32) (result i32) (local $ufunc i32)
  (local.set $ufunc (i32.load offset=24 (call $variables)))
  (i32.ne (i32.const 0)
    (call $find_byte (i32.load offset=44 (; its loops' dtypes ;) (local.get $ufunc)) (local.get $number)
      (i32.mul (i32.load offset=16 (local.get $ufunc)) (i32.load offset=32 (local.get $ufunc))))))

;; a[indices] would cut an index to 32 bits. Each part of a subscript is 12 bytes: an object, a number and its kind.
(func (export "prepare_index_noarray") (param i32 i32 i32) (param $part i32) (param $count i32)
  (param i32 i32 i32 i32) (result i32) (local $kinds i32) (local $end i32) (local $narrow i32)
  (local.set $kinds
    (call $read_subscript (local.get 0) (local.get 1) (local.get 2) (local.get $part) (local.get $count)
      (local.get 5) (local.get 6) (local.get 7) (local.get 8)))
  (if (i32.lt_s (local.get $kinds) (i32.const 16 (; an array ;))) (then (return (local.get $kinds))))
  (local.set $end (i32.add (local.get $part) (i32.mul (i32.load (local.get $count)) (i32.const 12))))
  (loop $each
    (block $as_it_is
      (br_if $as_it_is (i32.ne (i32.load offset=8 (local.get $part)) (i32.const 16)))
      (br_if $as_it_is (i32.ne (call $number_of_array (i32.load (local.get $part))) (i32.const 9)))
      (local.set $narrow (call $convert (i32.load (local.get $part)) (call $dtype (i32.const 7)) (i32.const 0)))
      (if (i32.eqz (local.get $narrow)) (then (return (i32.const -1))))
      (call $release (i32.load (local.get $part)))
      (i32.store (local.get $part) (local.get $narrow)))
    (local.set $part (i32.add (local.get $part) (i32.const 12)))
    (br_if $each (i32.lt_u (local.get $part) (local.get $end))))
  (local.get $kinds))

;; A function in Cython takes arrays of one dtype only, so its ValueError may be worth a second try.
(func (export "PyObject_Vectorcall") (param $function i32) (param $values i32) (param $count i32)
  (param $names i32) (result i32) (local $result i32)
  (local.set $result (call $call (local.get $function) (local.get $values) (local.get $count) (local.get $names)))
  (block $as_it_is
    (br_if $as_it_is (local.get $result))
    (br_if $as_it_is (i32.ne (i32.load offset=4 (local.get $function)) (i32.load offset=20 (call $variables))))
    (br_if $as_it_is (i32.eqz (call $error_is (i32.load (i32.const 26079184 (; &PyExc_ValueError ;))))))
    (return (call $try_again (local.get $function) (local.get $values) (local.get $count) (local.get $names))))
  (local.get $result))

;; Hands Python the error, the function, all of its arguments and the names of the last of them.
(func $try_again (param $function i32) (param $values i32) (param $count i32) (param $names i32)
  (result i32) (local $frame i32) (local $named i32)
  (global.set $stack (local.tee $frame (i32.sub (global.get $stack) (i32.const 16))))
  (if (local.get $names) (then (local.set $named (i32.load offset=8 (; its length ;) (local.get $names)))))
  (i32.store offset=0 (local.get $frame) (call $take_error))
  (i32.store offset=4 (local.get $frame) (local.get $function))
  (i32.store offset=8 (local.get $frame)
    (call $tuple (local.get $values) (i32.add (i32.and (local.get $count) (i32.const 0x7fffffff)) (local.get $named))))
  (if (i32.eqz (i32.load offset=8 (local.get $frame))) (then (unreachable)))
  (i32.store offset=12 (local.get $frame) (local.get $names))
  (call $call (i32.load offset=16 (call $variables)) (local.get $frame)
    (select (i32.const 4) (i32.const 3) (local.get $names)) (i32.const 0))
  (call $release (i32.load offset=0 (local.get $frame)))
  (call $release (i32.load offset=8 (local.get $frame)))
  (global.set $stack (i32.add (local.get $frame) (i32.const 16))))
