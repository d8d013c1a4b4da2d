;; Refuses a result of arithmetic on indices that needs more than their 32 bits, where x86-64 has 64.
;;
;; A ufunc's loop is given the addresses of its arrays, their sizes and their steps.

(func $refuse_index
  (call $raise (i32.load offset=28 (call $variables)) (i32.load offset=32 (call $variables)) (i32.const 0)))

(func (export "LONG_add") (param i32 i32 i32 i32)
  (call $checked_loop (i32.const 0x2b (; + ;)) (local.get 0) (local.get 1) (local.get 2) (i32.const 4)))

(func (export "LONG_subtract") (param i32 i32 i32 i32)
  (call $checked_loop (i32.const 0x2d (; - ;)) (local.get 0) (local.get 1) (local.get 2) (i32.const 4)))

(func (export "LONG_multiply") (param i32 i32 i32 i32)
  (call $checked_loop (i32.const 0x2a (; * ;)) (local.get 0) (local.get 1) (local.get 2) (i32.const 4)))

(func (export "LONG_square") (param i32 i32 i32 i32)
  (call $checked_loop (i32.const 0x2a (; * ;)) (local.get 0) (local.get 1) (local.get 2) (i32.const 0)))

(func (export "LONG_left_shift") (param i32 i32 i32 i32)
  (call $checked_loop (i32.const 0x3c (; < ;)) (local.get 0) (local.get 1) (local.get 2) (i32.const 4)))

(func (export "LONG_power") (param i32 i32 i32 i32)
  (call $checked_loop (i32.const 0x5e (; ^ ;)) (local.get 0) (local.get 1) (local.get 2) (i32.const 4)))

(func (export "LONG_lcm") (param i32 i32 i32 i32)
  (call $checked_loop (i32.const 0x6c (; l ;)) (local.get 0) (local.get 1) (local.get 2) (i32.const 4)))

;; The least common multiple of two integers, by Euclid's algorithm.
(func $lcm (param $x f64) (param $y f64) (result f64) (local $a i64) (local $b i64) (local $rest i64)
  (local.set $a (i64.trunc_f64_s (local.get $x)))
  (local.set $b (i64.trunc_f64_s (local.get $y)))
  (if (i64.eqz (local.get $b)) (then (return (f64.const 0))))
  (loop $each
    (local.set $rest (i64.rem_s (local.get $a) (local.get $b)))
    (local.set $a (local.get $b))
    (local.set $b (local.get $rest))
    (br_if $each (i64.ne (local.get $b) (i64.const 0))))
  (f64.abs (f64.mul (f64.div (local.get $x) (f64.convert_i64_s (local.get $a))) (local.get $y))))

;; Computes in doubles, which hold every result that fits. The offset `second` chooses the second
;; operand among the arrays, and the result's array follows it.
(func $checked_loop (param $sign i32) (param $arrays i32) (param $sizes i32) (param $steps i32) (param $second i32)
  (local $a i32) (local $b i32) (local $out i32) (local $a_step i32) (local $b_step i32) (local $out_step i32)
  (local $left i32) (local $x f64) (local $y f64)
  (local.set $a (i32.load (local.get $arrays)))
  (local.set $b (i32.load (i32.add (local.get $arrays) (local.get $second))))
  (local.set $out (i32.load offset=4 (i32.add (local.get $arrays) (local.get $second))))
  (local.set $a_step (i32.load (local.get $steps)))
  (local.set $b_step (i32.load (i32.add (local.get $steps) (local.get $second))))
  (local.set $out_step (i32.load offset=4 (i32.add (local.get $steps) (local.get $second))))
  (local.set $left (i32.load (local.get $sizes)))
  (loop $each
    (if (i32.eqz (local.get $left)) (then (return)))
    (local.set $x (f64.convert_i32_s (i32.load (local.get $a))))
    (local.set $y (f64.convert_i32_s (i32.load (local.get $b))))
    (local.set $x
      (block $result (result f64)
        (if (i32.eq (local.get $sign) (i32.const 0x2b)) (then (br $result (f64.add (local.get $x) (local.get $y)))))
        (if (i32.eq (local.get $sign) (i32.const 0x2d)) (then (br $result (f64.sub (local.get $x) (local.get $y)))))
        (if (i32.eq (local.get $sign) (i32.const 0x2a)) (then (br $result (f64.mul (local.get $x) (local.get $y)))))
        (if (i32.eq (local.get $sign) (i32.const 0x6c)) (then (br $result (call $lcm (local.get $x) (local.get $y)))))
        (if (i32.eq (local.get $sign) (i32.const 0x3c))
          (then (br $result (f64.mul (local.get $x) (f64.floor (call $power (f64.const 2) (local.get $y)))))))
        ;; numpy's own loop raises the error for a negative power.
        (if (f64.lt (local.get $y) (f64.const 0))
          (then (return (call $unchecked_power (local.get $arrays) (local.get $sizes) (local.get $steps) (i32.const 0)))))
        (f64.nearest (call $power (local.get $x) (local.get $y)))))
    (if (i32.eqz (i32.and (f64.ge (local.get $x) (f64.const -0x1p31)) (f64.lt (local.get $x) (f64.const 0x1p31))))
      (then (return (call $refuse_index))))
    (i32.store (local.get $out) (i32.trunc_sat_f64_s (local.get $x)))
    (local.set $a (i32.add (local.get $a) (local.get $a_step)))
    (local.set $b (i32.add (local.get $b) (local.get $b_step)))
    (local.set $out (i32.add (local.get $out) (local.get $out_step)))
    (local.set $left (i32.sub (local.get $left) (i32.const 1)))
    (br $each)))

;; np.dot(a, b), np.vecdot and np.convolve
(func $dot (export "LONG_dot") (param $a i32) (param $a_step i32) (param $b i32) (param $b_step i32)
  (param $out i32) (param $left i32) (param i32) (local $sum i64)
  (block $done
    (loop $each
      (br_if $done (i32.eqz (local.get $left)))
      (local.set $sum (i64.add (local.get $sum) (i64.mul (i64.load32_s (local.get $a)) (i64.load32_s (local.get $b)))))
      (local.set $a (i32.add (local.get $a) (local.get $a_step)))
      (local.set $b (i32.add (local.get $b) (local.get $b_step)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br $each)))
  (i64.store32 (local.get $out) (local.get $sum))
  (if (i64.ne (local.get $sum) (i64.extend32_s (local.get $sum))) (then (call $refuse_index))))

;; a @ b. The sizes are those of the stack of matrices, the rows, the sums and the columns. The steps
;; are three for the stack, and then two for each matrix.
(func (export "LONG_matmul") (param $arrays i32) (param $sizes i32) (param $steps i32) (param i32)
  (local $cell i32) (local $matrix i32) (local $row i32) (local $column i32)
  (local.set $cell
    (i32.mul (i32.load (local.get $sizes))
      (i32.mul (i32.load offset=4 (local.get $sizes)) (i32.load offset=12 (local.get $sizes)))))
  (loop $each
    (if (i32.eqz (local.get $cell)) (then (return)))
    (local.set $cell (i32.sub (local.get $cell) (i32.const 1)))
    (local.set $column (i32.rem_u (local.get $cell) (i32.load offset=12 (local.get $sizes))))
    (local.set $row (i32.div_u (local.get $cell) (i32.load offset=12 (local.get $sizes))))
    (local.set $matrix (i32.div_u (local.get $row) (i32.load offset=4 (local.get $sizes))))
    (local.set $row (i32.rem_u (local.get $row) (i32.load offset=4 (local.get $sizes))))
    (call $dot
      (i32.add (i32.load offset=0 (local.get $arrays))
        (i32.add (i32.mul (local.get $matrix) (i32.load offset=0 (local.get $steps)))
          (i32.mul (local.get $row) (i32.load offset=12 (local.get $steps)))))
      (i32.load offset=16 (local.get $steps))
      (i32.add (i32.load offset=4 (local.get $arrays))
        (i32.add (i32.mul (local.get $matrix) (i32.load offset=4 (local.get $steps)))
          (i32.mul (local.get $column) (i32.load offset=24 (local.get $steps)))))
      (i32.load offset=20 (local.get $steps))
      (i32.add
        (i32.add (i32.load offset=8 (local.get $arrays)) (i32.mul (local.get $matrix) (i32.load offset=8 (local.get $steps))))
        (i32.add (i32.mul (local.get $row) (i32.load offset=28 (local.get $steps)))
          (i32.mul (local.get $column) (i32.load offset=32 (local.get $steps)))))
      (i32.load offset=8 (local.get $sizes))
      (i32.const 0))
    (br $each)))
