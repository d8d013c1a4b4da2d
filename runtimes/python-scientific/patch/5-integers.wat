;; Makes numpy's default integer int64.
;;
;; numpy takes it to be as wide as a pointer. These are the places that choose it.
;; A dtype's number is 0 for bool, 1 to 8 for the integers of up to 32 bits (odd if signed), 9 for
;; int64 and 10 for uint64. 5 is C's int. 7 is C's long, the type of an index, which is as wide here.

(func $number (param $dtype i32) (result i32)
  (i32.load offset=16 (local.get $dtype)))

(func $number_of_array (param $array i32) (result i32)
  (call $number (i32.load offset=28 (local.get $array))))

;; A new reference to the class of the dtype with this number.
(func $class (param $number i32) (result i32) (local $class i32)
  (local.set $class (i32.load offset=4 (call $dtype (local.get $number))))
  ;; A count of 2^30 or more marks an object that is never freed.
  (if (i32.lt_s (i32.load (local.get $class)) (i32.const 0x40000000))
    (then (i32.store (local.get $class) (i32.add (i32.load (local.get $class)) (i32.const 1)))))
  (local.get $class))

;; np.array([1])
(func (export "discover_descriptor_from_pylong") (param i32 i32) (result i32) (local $found i32)
  (local.set $found (call $dtype_of_int (local.get 0) (local.get 1)))
  (if (i32.eq (call $number (local.get $found)) (i32.const 7))
    (then (return (call $dtype (i32.const 9)))))
  (local.get $found))

;; np.arange(np.int32(3))
(func (export "PyArray_ArangeObj") (param i32 i32 i32) (param $chosen i32) (result i32)
  (local $range i32)
  (local.set $range (call $arange (local.get 0) (local.get 1) (local.get 2) (local.get $chosen)))
  (block $as_it_is
    (br_if $as_it_is (i32.or (local.get $chosen) (i32.eqz (local.get $range))))
    (br_if $as_it_is (i32.ne (call $number_of_array (local.get $range)) (i32.const 7)))
    (call $release (local.get $range))
    (return (call $arange (local.get 0) (local.get 1) (local.get 2) (call $dtype (i32.const 9)))))
  (local.get $range))

;; dtype=int, and dtype="i4", which is an int and no index
(func (export "_convert_from_any") (param $object i32) (param $align i32) (result i32) (local $found i32)
  (if (i32.eq (local.get $object) (i32.const 26106228 (; &PyLong_Type ;)))
    (then (return (call $dtype (i32.const 9)))))
  (local.set $found (call $to_dtype (local.get $object) (local.get $align)))
  (block $as_it_is
    (br_if $as_it_is (i32.eqz (call $is_text (local.get $object))))
    (br_if $as_it_is (i32.ne (local.get $found) (call $dtype (i32.const 7))))
    (br_if $as_it_is (i32.eqz (call $find_character (call $text (local.get $object)) (i32.const 0x34 (; "4" ;)))))
    (return (call $dtype (i32.const 5))))
  (local.get $found))

(func $is_text (param $object i32) (result i32)
  (i32.and (i32.load offset=84 (; its type's flags ;) (i32.load offset=4 (local.get $object))) (i32.const 0x10000000)))

;; np.add(1, 2)
(func (export "int_default_descriptor") (param i32) (result i32)
  (call $dtype (i32.const 9)))

;; np.left_shift(1, 40), and the other functions that choose by an array standing in for an int
(func (export "_multiarray_umath_exec") (param $module i32) (result i32) (local $zero i32)
  (if (call $start_numpy (local.get $module)) (then (return (i32.const -1))))
  (local.set $zero (call $zeros (i32.const 0) (i32.const 0) (call $dtype (i32.const 9)) (i32.const 0)))
  (i32.store offset=32 (local.get $zero)
    (i32.load offset=32 (; its flags ;) (i32.load (i32.const 27649660 (; &zero_pyint_like_arr ;)))))
  (i32.store (i32.const 27649660) (local.get $zero))
  (i32.const 0))

;; mask * 3
(func (export "int_common_dtype") (param $int i32) (param $other i32) (result i32)
  (if (i32.eq (local.get $other) (i32.load offset=4 (call $dtype (i32.const 0))))
    (then (return (call $class (i32.const 9)))))
  (call $promote_int (local.get $int) (local.get $other)))

;; Sums and products of smaller integers, where the caller has chosen no dtype and no output
(func (export "reducelike_promote_and_resolve")
  (param $ufunc i32) (param $array i32) (param $out i32) (param $chosen i32) (param i32 i32 i32 i32)
  (result i32) (local $number i32)
  (local.set $number (call $number_of_array (local.get $array)))
  (block $as_it_is
    (br_if $as_it_is (i32.or (local.get $out) (i32.load (local.get $chosen))))
    (br_if $as_it_is (i32.gt_u (local.get $number) (i32.const 8)))
    (br_if $as_it_is (i32.eqz (call $is_add_or_multiply (i32.load offset=40 (local.get $ufunc)))))
    (i32.store (local.get $chosen)
      (call $class
        (select (i32.const 9) (i32.const 10)
          (i32.or (i32.eqz (local.get $number)) (i32.and (local.get $number) (i32.const 1)))))))
  (call $plan_reduction (local.get $ufunc) (local.get $array) (local.get $out) (local.get $chosen)
    (local.get 4) (local.get 5) (local.get 6) (local.get 7)))

(func $is_add_or_multiply (param $name i32) (result i32)
  (i32.or
    (i32.eqz (call $compare (local.get $name) (i32.const 17673842 (; "add" ;))))
    (i32.eqz (call $compare (local.get $name) (i32.const 16797412 (; "multiply" ;))))))
