;; Casts a value that its new type cannot hold as x86-64 does, and refuses to cut one to an index.
;;
;; C leaves the result for such a float to the processor. WebAssembly gives the nearest limit, and 0 for NaN.
;; The floats' numbers are 23 for half, 11 to 13 for float, double and long double, and 14 to 16 for complex.

(type $cast_loop (func (param i32 i32 i32 i32 i32) (result i32)))

;; Gives numpy the checked loop for each cast that needs it.
(func (export "PyArray_GetStridedNumericCastFn") (param i32 i32 i32) (param $from i32) (param $to i32) (result i32)
  (if (i32.or
        (i32.and (i32.gt_u (local.get $from) (i32.const 10))
          (i32.lt_u (i32.sub (local.get $to) (i32.const 1)) (i32.const 10)))
        (i32.and (i32.eq (local.get $to) (i32.const 7))
          (i32.and (i32.ge_u (local.get $from) (i32.const 6)) (i32.ne (local.get $from) (i32.const 7)))))
    (then (return (call $find_cast (i32.const 1) (i32.const 0) (i32.const 0) (i32.const 12) (i32.const 7)))))
  (call $find_cast (local.get 0) (local.get 1) (local.get 2) (local.get $from) (local.get $to)))

;; The checked loop, in the place of one that it makes needless. It has numpy's own loop cast the
;; values up to and with the next that is out of range, and then mends that one.
(func (export "_aligned_cast_double_to_long") (param $context i32) (param $arrays i32) (param $sizes i32)
  (param $steps i32) (param $extra i32) (result i32)
  (local $from i32) (local $to i32) (local $frame i32) (local $source i32) (local $target i32)
  (local $left i32) (local $count i32) (local $low f64) (local $high f64) (local $value f64)
  (local $is_out i32) (local $status i32)
  (local.set $from (call $number (i32.load offset=0 (i32.load offset=8 (; its dtypes ;) (local.get $context)))))
  (local.set $to (call $number (i32.load offset=4 (i32.load offset=8 (local.get $context)))))
  (local.set $high (select (f64.const 0x1p63) (f64.const 0x1p31) (i32.gt_u (local.get $to) (i32.const 8))))
  (local.set $low (select (f64.neg (local.get $high)) (f64.const 0) (i32.and (local.get $to) (i32.const 1))))
  (local.set $source (i32.load offset=0 (local.get $arrays)))
  (local.set $target (i32.load offset=4 (local.get $arrays)))
  (local.set $left (i32.load (local.get $sizes)))
  (local.set $frame (call $room))
  (block $done
    (loop $next_run
      (br_if $done (i32.eqz (local.get $left)))
      (i32.store offset=0 (local.get $frame) (local.get $source))
      (i32.store offset=4 (local.get $frame) (local.get $target))
      (local.set $count (i32.const 0))
      (loop $next_value
        (local.set $value
          (if (result f64) (i32.eq (local.get $from) (i32.const 12))
            (then (f64.load (local.get $source)))
            (else (if (result f64) (i32.eq (local.get $from) (i32.const 9))
              (then (f64.convert_i64_s (i64.load (local.get $source))))
              (else (call $load_other (local.get $from) (local.get $source)))))))
        (local.set $is_out
          (i32.eqz (i32.and (f64.ge (local.get $value) (local.get $low)) (f64.lt (local.get $value) (local.get $high)))))
        (local.set $source (i32.add (local.get $source) (i32.load (local.get $steps))))
        (local.set $count (i32.add (local.get $count) (i32.const 1)))
        (br_if $next_value (i32.and (i32.eqz (local.get $is_out)) (i32.lt_u (local.get $count) (local.get $left)))))
      (if (i32.and (local.get $is_out) (i32.eq (local.get $to) (i32.const 7)))
        (then (call $refuse_index) (local.set $status (i32.const -1)) (br $done)))

      (i32.store offset=8 (local.get $frame) (local.get $count))
      (br_if $done
        (local.tee $status
          (call_indirect (type $cast_loop) (local.get $context) (local.get $frame)
            (i32.add (local.get $frame) (i32.const 8)) (local.get $steps) (local.get $extra)
            (call $find_cast (i32.const 0 (; unaligned ;)) (i32.load (local.get $steps))
              (i32.load offset=4 (local.get $steps)) (local.get $from) (local.get $to)))))
      (local.set $target (i32.add (local.get $target) (i32.mul (local.get $count) (i32.load offset=4 (local.get $steps)))))
      (local.set $left (i32.sub (local.get $left) (local.get $count)))
      (if (local.get $is_out)
        (then (call $store_as_x86 (local.get $to)
          (i32.sub (local.get $target) (i32.load offset=4 (local.get $steps))) (local.get $value))))
      (br $next_run)))
  (global.set $stack (i32.add (local.get $frame) (i32.const 16)))
  (local.get $status))

;; The value at an address, or its real part, for a dtype that is not double or int64.
(func $load_other (param $number i32) (param $address i32) (result f64) (local $value f64)
  (if (i32.le_u (local.get $number) (i32.const 8))
    (then (return (f64.convert_i32_u (i32.load (local.get $address))))))
  (if (i32.eq (local.get $number) (i32.const 10))
    (then (return (f64.convert_i64_u (i64.load (local.get $address))))))
  (if (i32.or (i32.eq (local.get $number) (i32.const 11)) (i32.eq (local.get $number) (i32.const 14)))
    (then (return (f64.promote_f32 (f32.load (local.get $address))))))
  (if (i32.eq (local.get $number) (i32.const 15))
    (then (return (f64.load (local.get $address)))))
  (if (i32.eq (local.get $number) (i32.const 23))
    (then (return (call $from_half (i32.load16_u (local.get $address))))))
  ;; A long double may be in range though its double is not, so up to 2^64 it is left to numpy.
  (local.set $value (call $shorten (i64.load (local.get $address)) (i64.load offset=8 (local.get $address))))
  (select (f64.const 0) (local.get $value)
    (i32.and (f64.ge (local.get $value) (f64.const 0x1p63)) (f64.le (local.get $value) (f64.const 0x1p64)))))

;; Stores a float as the integer with this number, by the steps that compilers take on x86-64.
(func $store_as_x86 (param $number i32) (param $address i32) (param $value f64) (local $whole i64)
  (local.set $whole
    (if (result i64) (i32.and (i32.eq (local.get $number) (i32.const 10)) (f64.ge (local.get $value) (f64.const 0x1p63)))
      (then (i64.xor (i64.const 0x8000000000000000)
        (call $truncate (f64.sub (local.get $value) (f64.const 0x1p63)) (f64.const 0x1p63))))
      (else (call $truncate (local.get $value)
        (select (f64.const 0x1p31) (f64.const 0x1p63) (i32.le_u (local.get $number) (i32.const 5)))))))
  (if (i32.le_u (local.get $number) (i32.const 2)) (then (return (i64.store8 (local.get $address) (local.get $whole)))))
  (if (i32.le_u (local.get $number) (i32.const 4)) (then (return (i64.store16 (local.get $address) (local.get $whole)))))
  (if (i32.le_u (local.get $number) (i32.const 8)) (then (return (i64.store32 (local.get $address) (local.get $whole)))))
  (i64.store (local.get $address) (local.get $whole)))

;; x86's truncation to the integers from -limit up to limit. Any other value is invalid, and gives -limit.
(func $truncate (param $value f64) (param $limit f64) (result i64)
  (if (i32.and
        (f64.ge (f64.trunc (local.get $value)) (f64.neg (local.get $limit)))
        (f64.lt (local.get $value) (local.get $limit)))
    (then (return (i64.trunc_f64_s (local.get $value)))))
  (call $flag_invalid)
  (i64.trunc_f64_s (f64.neg (local.get $limit))))
