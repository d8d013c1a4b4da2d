//! Links WASI preview1 to the machine's own implementation of it.

use fumehood_machine::preview1::{self, Memory};
use fumehood_machine::{Halt, Machine, file};
use wasmtime::{Caller, Extern, Linker};

use crate::host::{Host, serve};

const MODULE: &str = "wasi_snapshot_preview1";

/// Links each function under its own name.
macro_rules! link {
    ($linker:ident: $($name:ident($($arg:ident),*);)*) => {$(
        $linker.func_wrap(MODULE, stringify!($name), |caller: Caller<'_, Host>, $($arg),*| {
            call(caller, |machine, memory| preview1::$name(machine, memory, ($($arg,)*)))
        })?;
    )*};
}

pub(crate) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    link! { linker:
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
        poll_oneoff(subscriptions, events, count, out);
        args_get(pointers, buffer);
        args_sizes_get(count, size);
        clock_res_get(clock, out);
        clock_time_get(clock, precision, out);
        environ_get(pointers, buffer);
        environ_sizes_get(count, size);
        proc_raise(signal);
        random_get(buffer, length);
        sched_yield();
        fd_pread(fd, vectors, count, offset, out);
        fd_pwrite(fd, vectors, count, offset, out);
        fd_read(fd, vectors, count, out);
        fd_readdir(fd, buffer, room, cookie, out);
        fd_seek(fd, delta, whence, out);
        fd_tell(fd, out);
        fd_write(fd, vectors, count, out);
    }
    linker.func_wrap(MODULE, "proc_exit", |caller: Caller<'_, Host>, code: u32| {
        serve::<()>(caller, None, |_, _| Err(Halt::Exit(code)))
    })?;
    Ok(())
}

fn call(
    mut caller: Caller<'_, Host>,
    function: impl FnOnce(&mut Machine, &mut Memory<'_>) -> file::Result<()>,
) -> wasmtime::Result<u32> {
    let memory = caller.get_export("memory").and_then(Extern::into_memory);
    serve(caller, memory, |machine, bytes| preview1::call(machine, bytes, function))
}
