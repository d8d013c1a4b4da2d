;; What the installer links into the interpreter. This folder's files, in order, are one module. The
;; scientific build adds files of its own, and replaces those that are not named "shared".
;;
;; An import from "base" is the interpreter's own function of that name. An export with such a name
;; takes that function's place for all its other callers. Offsets and addresses are those of the one
;; build that manifest.toml pins.
;;
;; Memory starts with C's stack. The page above it, at `$variables`, is the patch's own:
;;    0  the Python function that each run calls
;;    4  the file that the snapshot is written to
;;    8  a Python list of Linux's number and message, for each of WASI's error numbers
;;   12  whether an OSError is being made from one of WASI's numbers

(import "base" "memory" (memory 1))
(import "base" "__stack_pointer" (global $stack (mut i32)))

(import "base" "fflush" (func $flush (param i32) (result i32)))
(import "base" "OSError_new" (func $new_os_error (param i32 i32 i32) (result i32)))
(import "base" "_Py_Dealloc" (func $deallocate (param i32)))
(import "base" "PyErr_Print" (func $print_error))
(import "base" "PyErr_SetFromErrnoWithFilenameObjects"
  (func $raise_errno (param i32 i32 i32) (result i32)))
(import "base" "PyList_GetItem" (func $item (param i32 i32) (result i32)))
(import "base" "PyLong_AsLong" (func $value_of (param i32) (result i32)))
(import "base" "PyLong_AsVoidPtr" (func $address_of (param i32) (result i32)))
(import "base" "PyLong_FromUnsignedLong" (func $int (param i32) (result i32)))
(import "base" "PyObject_Vectorcall" (func $call (param i32 i32 i32 i32) (result i32)))
(import "base" "PySequence_GetItem" (func $new_item (param i32 i32) (result i32)))
(import "base" "PyThreadState_Get" (func $thread (result i32)))
(import "base" "PyTuple_GetItem" (func $tuple_item (param i32 i32) (result i32)))
(import "base" "PyTuple_SetItem" (func $set_tuple_item (param i32 i32 i32) (result i32)))
