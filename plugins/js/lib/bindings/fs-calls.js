// The file system's calls, each done at once. fs.js gives them the shapes that node:fs expects.

const { Buffer } = require("node:buffer");
const { fs: constants } = require("sandbox/constants");
const { missing, native, system } = require("../engine.js");
const files = require("../files.js");
const process = require("../process.js");
const systemError = require("../system-error.js");
const { view } = require("./codecs.js");

const STDIO = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];
/** Each kind's type and permissions, as in `st_mode`, and its number in a folder's listing. */
const KINDS = {
  file: { mode: 0o100644, entry: constants.UV_DIRENT_FILE },
  folder: { mode: 0o040755, entry: constants.UV_DIRENT_DIR },
  link: { mode: 0o120777, entry: constants.UV_DIRENT_LINK },
  device: { mode: 0o020666, entry: constants.UV_DIRENT_CHAR },
  pipe: { mode: 0o010600 },
};

/** The path that each open file was opened by. */
const opened = new Map();
/** The permissions that this process has set, by inode. Only the executable bit outlasts it. */
const permissions = new Map();

const textOf = (path) => (typeof path === "string" ? path : Buffer.from(path).toString());
const encoded = (text, encoding) => {
  if (!encoding || /^utf-?8$/i.test(encoding)) return text;
  return encoding === "buffer" ? Buffer.from(text) : Buffer.from(text).toString(encoding);
};
const placeOf = (position) =>
  typeof position !== "object" && position >= 0 ? Number(position) : null;

function whole(path) {
  if (path.length === 0) throw "ENOENT";
  return files.absolute(textOf(path)).toWellFormed();
}

const onPath = (path, operation) => system("path", [whole(path), operation]);

/** Runs `work`, and throws its failure as Node would for a system call on these paths. */
function as(syscall, paths, work) {
  try {
    return work();
  } catch (code) {
    throw systemError(code, syscall, ...paths.map(textOf));
  }
}

/** The fields of a `Stats`, in the order of its constructor. */
function fields(found, isBig) {
  const {
    kind,
    size = 0,
    links = 1,
    inode = 0,
    accessed = [0, 0],
    modified = [0, 0],
    changed = [0, 0],
  } = found;
  const usual = KINDS[kind].mode | (found.executable ? 0o111 : 0);
  const mode = (usual & constants.S_IFMT) | (permissions.get(inode) ?? usual & 0o777);
  const values = [1, mode, links, 0, 0, 0, 4096, inode, size, Math.ceil(size / 512)];
  values.push(...accessed, ...modified, ...changed, ...modified);
  return isBig ? BigInt64Array.from(values, BigInt) : new Float64Array(values);
}

function stat(path, follow, isBig, mustExist) {
  try {
    return fields(
      STDIO.includes(path) ? { kind: "pipe" } : onPath(path, { stat: [follow] }),
      isBig,
    );
  } catch (code) {
    if (mustExist === false && (code === "ENOENT" || code === "ENOTDIR")) return undefined;
    throw systemError(code, follow ? "stat" : "lstat", textOf(path));
  }
}

function setMode(path, mode) {
  const { inode, kind } = onPath(path, { stat: [true] });
  if (kind === "file") onPath(path, { setExecutable: (mode & 0o100) !== 0 });
  permissions.set(inode, mode & 0o7777);
}

function open(path, flags, mode) {
  if (STDIO.includes(path)) return STDIO.indexOf(path);
  const has = (name) => (flags & constants[name]) !== 0;
  const how = {
    read: !has("O_WRONLY"),
    write: has("O_WRONLY") || has("O_RDWR"),
    append: has("O_APPEND"),
    create: has("O_CREAT"),
    exclusive: has("O_EXCL"),
    truncate: has("O_TRUNC"),
    directory: has("O_DIRECTORY"),
    follow: !has("O_NOFOLLOW"),
  };
  return as("open", [path], () => {
    const wanted = mode & ~process.umask();
    const needsMode = how.create && wanted !== 0o644 && files.kind(whole(path)) === undefined;
    const fd = system("open", [whole(path), how]);
    opened.set(fd, whole(path));
    if (needsMode) setMode(path, wanted);
    return fd;
  });
}

/** Stdio stays open, since it is also what /dev/stdin and its like open as. */
function close(fd) {
  opened.delete(fd);
  if (fd > 2) as("close", [], () => system("close", [fd]));
}

/** Calls `use` with a descriptor, which is `file` if that is one. */
function withOpen(file, flags, mode, use) {
  if (typeof file === "number") return use(file);
  const fd = open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    close(fd);
  }
}

function read(fd, buffer, offset, length, position) {
  const bytes = as("read", [], () => system("read", [fd, length, placeOf(position)]));
  view(buffer).set(bytes, offset);
  return bytes.length;
}

function write(fd, bytes, position) {
  as("write", [], () => system("write", [fd, placeOf(position)], bytes));
  return bytes.length;
}

/** Makes a folder and those above it. Returns the first that it made. */
function makeFolders(path) {
  try {
    onPath(path, "makeFolder");
    return path;
  } catch (code) {
    if (files.kind(whole(path)) === "folder") return undefined;
    const parent = require("node:path").dirname(path);
    if (code !== "ENOENT" || parent === path) throw code;
    const first = makeFolders(parent);
    makeFolders(path);
    return first;
  }
}

function setOwner(uid, gid) {
  if ([uid, gid].some((id) => ![0, -1, 2 ** 32 - 1].includes(id))) throw "EPERM";
}

function pathOfOpen(fd) {
  if (!opened.has(fd)) throw "EBADF";
  return opened.get(fd);
}

const calls = {
  open,
  close,
  read,
  stat: (path, isBig, _, mustExist) => stat(path, true, isBig, mustExist),
  lstat: (path, isBig, _, mustExist) => stat(path, false, isBig, mustExist),
  fstat: (fd, isBig) =>
    fields(
      as("fstat", [], () => system("stat", [fd])),
      isBig,
    ),
  statfs: missing("fs.statfs"),
  access(path, mode) {
    as("access", [path], () => {
      const { kind, executable } = onPath(path, { stat: [true] });
      if (mode & constants.X_OK && kind === "file" && !executable) throw "EACCES";
    });
  },
  existsSync: (path) => path.length > 0 && files.kind(whole(path)) !== undefined,
  internalModuleStat: (path) => ({ file: 0, folder: 1 })[files.kind(whole(path))] ?? -2,

  readBuffers(fd, buffers, position) {
    let total = 0;
    for (const buffer of buffers) {
      const length = read(
        fd,
        buffer,
        0,
        buffer.byteLength,
        placeOf(position) === null ? -1 : position + total,
      );
      total += length;
      if (length < buffer.byteLength) break;
    }
    return total;
  },
  readFileUtf8: (file, flags) =>
    withOpen(file, flags, 0o666, (fd) => as("read", [], () => files.readRest(fd))),
  writeBuffer(fd, buffer, offset, length, position) {
    const start = offset ?? 0;
    return write(fd, view(buffer, start, start + (length ?? buffer.byteLength - start)), position);
  },
  writeBuffers: (fd, buffers, position) =>
    write(fd, Buffer.concat(buffers.map((one) => view(one))), position),
  writeString: (fd, text, position, encoding) => write(fd, Buffer.from(text, encoding), position),
  writeFileUtf8(file, text, flags, mode) {
    withOpen(file, flags, mode, (fd) => write(fd, native.encodeUtf8(text)));
  },
  ftruncate: (fd, size) => void as("ftruncate", [], () => system("truncate", [fd, size])),
  fsync: (fd) => void as("fsync", [], () => system("stat", [fd])),
  fdatasync: (fd) => calls.fsync(fd),
  copyFile(from, to, mode) {
    const exclusive = mode & constants.COPYFILE_EXCL ? constants.O_EXCL : 0;
    const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC | exclusive;
    try {
      const bytes = withOpen(from, constants.O_RDONLY, 0, (fd) =>
        system("read", [fd, 2 ** 31, null]),
      );
      withOpen(to, flags, stat(from, true)[1] & 0o777, (fd) => write(fd, bytes));
    } catch (error) {
      throw systemError(error.syscall ? error.code : error, "copyfile", textOf(from), textOf(to));
    }
  },

  mkdir(path, mode, isRecursive) {
    return as("mkdir", [path], () => {
      const first = isRecursive ? makeFolders(textOf(path)) : (onPath(path, "makeFolder") ?? path);
      if (first && (mode & ~process.umask()) !== 0o755) setMode(path, mode & ~process.umask());
      return isRecursive ? first : undefined;
    });
  },
  mkdtemp(prefix, encoding) {
    const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    const suffix = () =>
      Array.from(system("random", [6]), (byte) => letters[byte % letters.length]).join("");
    return as("mkdtemp", [`${textOf(prefix)}XXXXXX`], () => {
      let path;
      do path = textOf(prefix) + suffix();
      while (files.kind(whole(path)));
      onPath(path, "makeFolder");
      return encoded(path, encoding);
    });
  },
  readdir(path, encoding, withKinds, syscall = "scandir") {
    const entries = as(syscall, [path], () => onPath(path, "list"));
    const names = entries.map(([name]) => encoded(name, encoding));
    return withKinds ? [names, entries.map(([, kind]) => KINDS[kind].entry)] : names;
  },
  rmdir: (path) => void as("rmdir", [path], () => onPath(path, "removeFolder")),
  unlink: (path) => void as("unlink", [path], () => onPath(path, "unlink")),
  rename: (from, to) => void as("rename", [from, to], () => onPath(from, { rename: whole(to) })),
  link: (from, to) => void as("link", [from, to], () => onPath(from, { link: whole(to) })),
  symlink: (target, path) =>
    void as("symlink", [target, path], () => onPath(path, { symlink: textOf(target) })),
  readlink: (path, encoding) =>
    encoded(
      as("readlink", [path], () => onPath(path, "readLink")),
      encoding,
    ),
  realpath: (path, encoding) =>
    encoded(
      as("realpath", [path], () => files.realPath(whole(path))),
      encoding,
    ),

  chmod: (path, mode) => as("chmod", [path], () => setMode(path, mode)),
  fchmod: (fd, mode) => as("fchmod", [], () => setMode(pathOfOpen(fd), mode)),
  chown: (path, uid, gid) =>
    as("chown", [path], () => onPath(path, { stat: [true] }) && setOwner(uid, gid)),
  lchown: (path, uid, gid) =>
    as("lchown", [path], () => onPath(path, { stat: [false] }) && setOwner(uid, gid)),
  fchown: (fd, uid, gid) => as("fchown", [], () => pathOfOpen(fd) && setOwner(uid, gid)),
  utimes: (path, ...times) =>
    void as("utime", [path], () => onPath(path, { setTimes: [...times, true] })),
  lutimes: (path, ...times) =>
    void as("lutime", [path], () => onPath(path, { setTimes: [...times, false] })),
  futimes: (fd, ...times) =>
    void as("futime", [], () => onPath(pathOfOpen(fd), { setTimes: [...times, true] })),
};

module.exports = calls;
