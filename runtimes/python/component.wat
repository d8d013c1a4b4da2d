;; The component around the default build's interpreter. The installer completes it: it lowers each of
;; the interpreter's imports where the mark is, and puts the memory and the interpreter in the place of
;; the first two modules. An instance's name is that of its interface, without the version.

(component

(import "wasi:io/error@0.2.12" (instance $wasi:io/error
  (export "error" (type $error (sub resource)))))
(alias export $wasi:io/error "error" (type $outer-error))

(import "wasi:io/poll@0.2.12" (instance $wasi:io/poll
  (export "pollable" (type $pollable (sub resource)))
  (export "[method]pollable.block" (func (param "self" (borrow $pollable))))
  (export "poll" (func (param "in" (list (borrow $pollable))) (result (list u32))))))
(alias export $wasi:io/poll "pollable" (type $outer-pollable))

(import "wasi:io/streams@0.2.12" (instance $wasi:io/streams
  (export "error" (type $error (eq $outer-error)))
  (export "pollable" (type $pollable (eq $outer-pollable)))
  (export "input-stream" (type $input-stream (sub resource)))
  (export "output-stream" (type $output-stream (sub resource)))
  (type $stream-error-is (variant (case "last-operation-failed" (own $error)) (case "closed")))
  (export "stream-error" (type $stream-error (eq $stream-error-is)))
  (export "[method]input-stream.read" (func (param "self" (borrow $input-stream)) (param "len" u64)
    (result (result (list u8) (error $stream-error)))))
  (export "[method]input-stream.blocking-read" (func (param "self" (borrow $input-stream)) (param "len" u64)
    (result (result (list u8) (error $stream-error)))))
  (export "[method]input-stream.subscribe" (func (param "self" (borrow $input-stream)) (result (own $pollable))))
  (export "[method]output-stream.check-write" (func (param "self" (borrow $output-stream))
    (result (result u64 (error $stream-error)))))
  (export "[method]output-stream.write" (func (param "self" (borrow $output-stream)) (param "contents" (list u8))
    (result (result (error $stream-error)))))
  (export "[method]output-stream.blocking-write-and-flush" (func (param "self" (borrow $output-stream))
    (param "contents" (list u8)) (result (result (error $stream-error)))))
  (export "[method]output-stream.blocking-flush" (func (param "self" (borrow $output-stream))
    (result (result (error $stream-error)))))
  (export "[method]output-stream.subscribe" (func (param "self" (borrow $output-stream)) (result (own $pollable))))))
(alias export $wasi:io/streams "input-stream" (type $outer-input-stream))
(alias export $wasi:io/streams "output-stream" (type $outer-output-stream))

(import "wasi:cli/environment@0.2.12" (instance $wasi:cli/environment
  (export "get-environment" (func (result (list (tuple string string)))))
  (export "get-arguments" (func (result (list string))))))

(import "wasi:cli/exit@0.2.12" (instance $wasi:cli/exit
  (export "exit" (func (param "status" (result))))
  (export "exit-with-code" (func (param "status-code" u8)))))

(import "wasi:cli/stdin@0.2.12" (instance $wasi:cli/stdin
  (export "input-stream" (type $input-stream (eq $outer-input-stream)))
  (export "get-stdin" (func (result (own $input-stream))))))
(import "wasi:cli/stdout@0.2.12" (instance $wasi:cli/stdout
  (export "output-stream" (type $output-stream (eq $outer-output-stream)))
  (export "get-stdout" (func (result (own $output-stream))))))
(import "wasi:cli/stderr@0.2.12" (instance $wasi:cli/stderr
  (export "output-stream" (type $output-stream (eq $outer-output-stream)))
  (export "get-stderr" (func (result (own $output-stream))))))

(import "wasi:cli/terminal-input@0.2.12" (instance $wasi:cli/terminal-input
  (export "terminal-input" (type $terminal-input (sub resource)))))
(alias export $wasi:cli/terminal-input "terminal-input" (type $outer-terminal-input))
(import "wasi:cli/terminal-output@0.2.12" (instance $wasi:cli/terminal-output
  (export "terminal-output" (type $terminal-output (sub resource)))))
(alias export $wasi:cli/terminal-output "terminal-output" (type $outer-terminal-output))
(import "wasi:cli/terminal-stdin@0.2.12" (instance $wasi:cli/terminal-stdin
  (export "terminal-input" (type $terminal-input (eq $outer-terminal-input)))
  (export "get-terminal-stdin" (func (result (option (own $terminal-input)))))))
(import "wasi:cli/terminal-stdout@0.2.12" (instance $wasi:cli/terminal-stdout
  (export "terminal-output" (type $terminal-output (eq $outer-terminal-output)))
  (export "get-terminal-stdout" (func (result (option (own $terminal-output)))))))
(import "wasi:cli/terminal-stderr@0.2.12" (instance $wasi:cli/terminal-stderr
  (export "terminal-output" (type $terminal-output (eq $outer-terminal-output)))
  (export "get-terminal-stderr" (func (result (option (own $terminal-output)))))))

(import "wasi:clocks/monotonic-clock@0.2.12" (instance $wasi:clocks/monotonic-clock
  (export "pollable" (type $pollable (eq $outer-pollable)))
  (export "now" (func (result u64)))
  (export "resolution" (func (result u64)))
  (export "subscribe-instant" (func (param "when" u64) (result (own $pollable))))
  (export "subscribe-duration" (func (param "when" u64) (result (own $pollable))))))

(import "wasi:clocks/wall-clock@0.2.12" (instance $wasi:clocks/wall-clock
  (type $datetime-is (record (field "seconds" u64) (field "nanoseconds" u32)))
  (export "datetime" (type $datetime (eq $datetime-is)))
  (export "now" (func (result $datetime)))
  (export "resolution" (func (result $datetime)))))
(alias export $wasi:clocks/wall-clock "datetime" (type $outer-datetime))

(import "wasi:random/random@0.2.12" (instance $wasi:random/random
  (export "get-random-bytes" (func (param "len" u64) (result (list u8))))))

(import "wasi:filesystem/types@0.2.12" (instance $wasi:filesystem/types
  (export "input-stream" (type $input-stream (eq $outer-input-stream)))
  (export "output-stream" (type $output-stream (eq $outer-output-stream)))
  (export "datetime" (type $datetime (eq $outer-datetime)))
  (export "descriptor" (type $descriptor (sub resource)))
  (export "directory-entry-stream" (type $directory-entry-stream (sub resource)))
  (type $error-code-is (enum "access" "would-block" "already" "bad-descriptor" "busy" "deadlock" "quota" "exist"
    "file-too-large" "illegal-byte-sequence" "in-progress" "interrupted" "invalid" "io"
    "is-directory" "loop" "too-many-links" "message-size" "name-too-long" "no-device" "no-entry"
    "no-lock" "insufficient-memory" "insufficient-space" "not-directory" "not-empty"
    "not-recoverable" "unsupported" "no-tty" "no-such-device" "overflow" "not-permitted" "pipe"
    "read-only" "invalid-seek" "text-file-busy" "cross-device"))
  (export "error-code" (type $error-code (eq $error-code-is)))
  (type $descriptor-type-is (enum "unknown" "block-device" "character-device" "directory" "fifo" "symbolic-link"
    "regular-file" "socket"))
  (export "descriptor-type" (type $descriptor-type (eq $descriptor-type-is)))
  (type $descriptor-flags-is (flags "read" "write" "file-integrity-sync" "data-integrity-sync" "requested-write-sync"
    "mutate-directory"))
  (export "descriptor-flags" (type $descriptor-flags (eq $descriptor-flags-is)))
  (type $path-flags-is (flags "symlink-follow"))
  (export "path-flags" (type $path-flags (eq $path-flags-is)))
  (type $open-flags-is (flags "create" "directory" "exclusive" "truncate"))
  (export "open-flags" (type $open-flags (eq $open-flags-is)))
  (type $advice-is (enum "normal" "sequential" "random" "will-need" "dont-need" "no-reuse"))
  (export "advice" (type $advice (eq $advice-is)))
  (type $descriptor-stat-is (record (field "type" $descriptor-type) (field "link-count" u64) (field "size" u64)
    (field "data-access-timestamp" (option $datetime)) (field "data-modification-timestamp" (option $datetime))
    (field "status-change-timestamp" (option $datetime))))
  (export "descriptor-stat" (type $descriptor-stat (eq $descriptor-stat-is)))
  (type $new-timestamp-is (variant (case "no-change") (case "now") (case "timestamp" $datetime)))
  (export "new-timestamp" (type $new-timestamp (eq $new-timestamp-is)))
  (type $directory-entry-is (record (field "type" $descriptor-type) (field "name" string)))
  (export "directory-entry" (type $directory-entry (eq $directory-entry-is)))
  (type $metadata-hash-value-is (record (field "lower" u64) (field "upper" u64)))
  (export "metadata-hash-value" (type $metadata-hash-value (eq $metadata-hash-value-is)))
  (export "[method]descriptor.read-via-stream" (func (param "self" (borrow $descriptor)) (param "offset" u64)
    (result (result (own $input-stream) (error $error-code)))))
  (export "[method]descriptor.write-via-stream" (func (param "self" (borrow $descriptor)) (param "offset" u64)
    (result (result (own $output-stream) (error $error-code)))))
  (export "[method]descriptor.append-via-stream" (func (param "self" (borrow $descriptor))
    (result (result (own $output-stream) (error $error-code)))))
  (export "[method]descriptor.advise" (func (param "self" (borrow $descriptor)) (param "offset" u64)
    (param "length" u64) (param "advice" $advice) (result (result (error $error-code)))))
  (export "[method]descriptor.sync-data" (func (param "self" (borrow $descriptor))
    (result (result (error $error-code)))))
  (export "[method]descriptor.get-flags" (func (param "self" (borrow $descriptor))
    (result (result $descriptor-flags (error $error-code)))))
  (export "[method]descriptor.set-size" (func (param "self" (borrow $descriptor)) (param "size" u64)
    (result (result (error $error-code)))))
  (export "[method]descriptor.set-times" (func (param "self" (borrow $descriptor))
    (param "data-access-timestamp" $new-timestamp) (param "data-modification-timestamp" $new-timestamp)
    (result (result (error $error-code)))))
  (export "[method]descriptor.read" (func (param "self" (borrow $descriptor)) (param "length" u64)
    (param "offset" u64) (result (result (tuple (list u8) bool) (error $error-code)))))
  (export "[method]descriptor.write" (func (param "self" (borrow $descriptor)) (param "buffer" (list u8))
    (param "offset" u64) (result (result u64 (error $error-code)))))
  (export "[method]descriptor.read-directory" (func (param "self" (borrow $descriptor))
    (result (result (own $directory-entry-stream) (error $error-code)))))
  (export "[method]descriptor.sync" (func (param "self" (borrow $descriptor))
    (result (result (error $error-code)))))
  (export "[method]descriptor.create-directory-at" (func (param "self" (borrow $descriptor))
    (param "path" string) (result (result (error $error-code)))))
  (export "[method]descriptor.stat" (func (param "self" (borrow $descriptor))
    (result (result $descriptor-stat (error $error-code)))))
  (export "[method]descriptor.stat-at" (func (param "self" (borrow $descriptor)) (param "path-flags" $path-flags)
    (param "path" string) (result (result $descriptor-stat (error $error-code)))))
  (export "[method]descriptor.set-times-at" (func (param "self" (borrow $descriptor))
    (param "path-flags" $path-flags) (param "path" string) (param "data-access-timestamp" $new-timestamp)
    (param "data-modification-timestamp" $new-timestamp) (result (result (error $error-code)))))
  (export "[method]descriptor.link-at" (func (param "self" (borrow $descriptor))
    (param "old-path-flags" $path-flags) (param "old-path" string) (param "new-descriptor" (borrow $descriptor))
    (param "new-path" string) (result (result (error $error-code)))))
  (export "[method]descriptor.open-at" (func (param "self" (borrow $descriptor)) (param "path-flags" $path-flags)
    (param "path" string) (param "open-flags" $open-flags) (param "flags" $descriptor-flags)
    (result (result (own $descriptor) (error $error-code)))))
  (export "[method]descriptor.readlink-at" (func (param "self" (borrow $descriptor)) (param "path" string)
    (result (result string (error $error-code)))))
  (export "[method]descriptor.remove-directory-at" (func (param "self" (borrow $descriptor))
    (param "path" string) (result (result (error $error-code)))))
  (export "[method]descriptor.rename-at" (func (param "self" (borrow $descriptor)) (param "old-path" string)
    (param "new-descriptor" (borrow $descriptor)) (param "new-path" string) (result (result (error $error-code)))))
  (export "[method]descriptor.symlink-at" (func (param "self" (borrow $descriptor)) (param "old-path" string)
    (param "new-path" string) (result (result (error $error-code)))))
  (export "[method]descriptor.unlink-file-at" (func (param "self" (borrow $descriptor)) (param "path" string)
    (result (result (error $error-code)))))
  (export "[method]descriptor.metadata-hash" (func (param "self" (borrow $descriptor))
    (result (result $metadata-hash-value (error $error-code)))))
  (export "[method]descriptor.metadata-hash-at" (func (param "self" (borrow $descriptor))
    (param "path-flags" $path-flags) (param "path" string)
    (result (result $metadata-hash-value (error $error-code)))))
  (export "[method]directory-entry-stream.read-directory-entry" (func
    (param "self" (borrow $directory-entry-stream))
    (result (result (option $directory-entry) (error $error-code)))))))
(alias export $wasi:filesystem/types "descriptor" (type $outer-descriptor))
(alias export $wasi:filesystem/types "error-code" (type $outer-error-code))

(import "wasi:filesystem/preopens@0.2.12" (instance $wasi:filesystem/preopens
  (export "descriptor" (type $descriptor (eq $outer-descriptor)))
  (export "get-directories" (func (result (list (tuple (own $descriptor) string)))))))

(import "fumehood:system/modes@0.1.0" (instance $fumehood:system/modes
  (export "descriptor" (type $descriptor (eq $outer-descriptor)))
  (export "error-code" (type $error-code (eq $outer-error-code)))
  (export "is-executable" (func (param "folder" (borrow $descriptor)) (param "path" string)
    (result (result bool (error $error-code)))))
  (export "set-executable" (func (param "folder" (borrow $descriptor)) (param "path" string)
    (param "executable" bool) (result (result (error $error-code)))))))

(import "fumehood:system/processes@0.1.0" (instance $fumehood:system/processes
  (export "pollable" (type $pollable (eq $outer-pollable)))
  (export "input-stream" (type $input-stream (eq $outer-input-stream)))
  (export "output-stream" (type $output-stream (eq $outer-output-stream)))
  (export "process" (type $process (sub resource)))
  (type $start-error-is (enum "invalid" "not-found" "denied" "not-a-program" "no-memory"))
  (export "start-error" (type $start-error (eq $start-error-is)))
  (type $ending-is (record (field "outcome" string) (field "cause" (option string)) (field "exit-code" u32)
    (field "fuel" u64) (field "peak-memory" u64)))
  (export "ending" (type $ending (eq $ending-is)))
  (export "[method]process.subscribe" (func (param "self" (borrow $process)) (result (own $pollable))))
  (export "[method]process.wait" (func (param "self" (borrow $process)) (result $ending)))
  (export "[method]process.kill" (func (param "self" (borrow $process))))
  (export "pipe" (func (result (tuple (own $input-stream) (own $output-stream)))))
  (export "start" (func (param "request" string) (param "stdin" (option (borrow $input-stream)))
    (param "stdout" (option (borrow $output-stream))) (param "stderr" (option (borrow $output-stream)))
    (result (result (own $process) (error $start-error)))))))

;; The host's functions need the memory and the allocator before the interpreter can be given them. So
;; the memory is a module of its own, whose allocator calls the interpreter's through a table.
(core module $heap
  (memory (export "memory") 1)
  (table (export "allocator") 1 1 funcref)
  (func (export "realloc") (param i32 i32 i32 i32) (result i32)
    (call_indirect (param i32 i32 i32 i32) (result i32)
      (local.get 0) (local.get 1) (local.get 2) (local.get 3) (i32.const 0)))
  (data (i32.const 0) ""))
(core module $interpreter)
(core module $allocator
  (import "heap" "allocator" (table 1 1 funcref))
  (import "interpreter" "cabi_realloc" (func $realloc (param i32 i32 i32 i32) (result i32)))
  (elem (i32.const 0) func $realloc))

(core instance $heap (instantiate $heap))
(alias core export $heap "memory" (core memory $memory))
(alias core export $heap "realloc" (core func $realloc))
(; THE INSTANCE $interpreter ;)
(core instance (instantiate $allocator (with "heap" (instance $heap)) (with "interpreter" (instance $interpreter))))

(func $describe (result string)
  (canon lift (core func $interpreter "tools#describe") (memory $memory)))
(func $call (param "tool" string) (param "input" string) (result (result string (error string)))
  (canon lift (core func $interpreter "tools#call") (memory $memory) (realloc $realloc)))
(instance $tools (export "describe" (func $describe)) (export "call" (func $call)))
(export "fumehood:plugin/tools@0.1.0" (instance $tools)))
