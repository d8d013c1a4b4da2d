//! Links WASI preview1 to the machine's own implementation of it.

use fumehood_machine::preview1::{self, Memory};
use fumehood_machine::{Halt, Machine, Profile, file};
use wasmtime::{Caller, Extern, Linker};

use crate::host::{Host, serve, serve_waiting};

const WASI: &str = "wasi_snapshot_preview1";
/// The import module of what WASI lacks.
const SYSTEM: &str = "fumehood";

/// Links each function under its own name.
macro_rules! link {
    ($linker:ident, $module:ident: $($name:ident($($arg:ident),*);)*) => {$(
        $linker.func_wrap($module, stringify!($name), |caller: Caller<'_, Host>, $($arg),*| {
            call(caller, |machine, memory| preview1::$name(machine, memory, ($($arg,)*)))
        })?;
    )*};
}

/// The same for the functions that may wait.
macro_rules! link_waiting {
    ($linker:ident, $module:ident: $($name:ident;)*) => {$(
        $linker.func_wrap_async($module, stringify!($name), |mut caller: Caller<'_, Host>, args| {
            let memory = memory_of(&mut caller);
            Box::new(serve_waiting(caller, memory, move |machine, bytes| {
                preview1::call(machine, bytes, |machine, memory| preview1::$name(machine, memory, args))
            }))
        })?;
    )*};
}

pub(crate) fn link(linker: &mut Linker<Host>, profile: Profile) -> wasmtime::Result<()> {
    if profile.has_system {
        link! { linker, SYSTEM:
            call_input(buffer, room, out);
            call_output(is_error, text, length);
            is_executable(fd, path, length, out);
            kill(fd);
            pipe(out);
            set_executable(fd, path, length, flag);
            start(request, length, stdin, stdout, stderr, out);
        }
        link_waiting! { linker, SYSTEM: wait; }
    }
    link_waiting! { linker, WASI: fd_read; fd_write; poll_oneoff; sched_yield; }
    link! { linker, WASI:
        fd_advise(fd, offset, length, advice);
        fd_allocate(fd, offset, length);
        fd_close(fd);
        fd_datasync(fd);
        fd_fdstat_get(fd, out);
        fd_fdstat_set_flags(fd, flags);
        fd_fdstat_set_rights(fd, base, inheriting);
        fd_filestat_get(fd, out);
        fd_filestat_set_size(fd, size);
        fd_filestat_set_times(fd, accessed, modified, flags);
        fd_prestat_dir_name(fd, buffer, length);
        fd_prestat_get(fd, out);
        fd_renumber(from, to);
        fd_sync(fd);
        sock_accept(fd, flags, out);
        sock_recv(fd, vectors, count, flags, length, out);
        sock_send(fd, vectors, count, flags, out);
        sock_shutdown(fd, how);
        path_create_directory(fd, path, length);
        path_filestat_get(fd, lookup, path, length, out);
        path_filestat_set_times(fd, lookup, path, length, accessed, modified, flags);
        path_link(fd, lookup, path, length, new_fd, new_path, new_length);
        path_open(fd, lookup, path, length, how, rights, inheriting, flags, out);
        path_readlink(fd, path, length, buffer, room, out);
        path_remove_directory(fd, path, length);
        path_rename(fd, path, length, new_fd, new_path, new_length);
        path_symlink(target, target_length, fd, path, length);
        path_unlink_file(fd, path, length);
        args_get(pointers, buffer);
        args_sizes_get(count, size);
        clock_res_get(clock, out);
        clock_time_get(clock, precision, out);
        environ_get(pointers, buffer);
        environ_sizes_get(count, size);
        proc_raise(signal);
        random_get(buffer, length);
        fd_pread(fd, vectors, count, offset, out);
        fd_pwrite(fd, vectors, count, offset, out);
        fd_readdir(fd, buffer, room, cookie, out);
        fd_seek(fd, delta, whence, out);
        fd_tell(fd, out);
    }
    linker.func_wrap(WASI, "proc_exit", |caller: Caller<'_, Host>, code: u32| {
        serve::<()>(caller, None, |_, _| Err(Halt::Exit(code)))
    })?;
    Ok(())
}

fn call(
    mut caller: Caller<'_, Host>,
    function: impl FnOnce(&mut Machine, &mut Memory<'_>) -> file::Result<()>,
) -> wasmtime::Result<u32> {
    let memory = memory_of(&mut caller);
    serve(caller, memory, |machine, bytes| preview1::call(machine, bytes, function))
}

fn memory_of(caller: &mut Caller<'_, Host>) -> Option<wasmtime::Memory> {
    caller.get_export("memory").and_then(Extern::into_memory)
}
