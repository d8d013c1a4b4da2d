// The working folder, and the little that the loader needs of files. node:fs would be slower to load.

const { system } = require("./engine.js");

const READING = {
  read: true,
  write: false,
  append: false,
  create: false,
  exclusive: false,
  truncate: false,
  directory: false,
  follow: true,
};

const files = {
  cwd: "/tmp",
  /** The folders that are mounted, other than the root. */
  mounts: [],
  /** The text of code that came from no file, by the name that its frames have. */
  unsaved: new Map(),
  /** How many characters the loader put before a file's first line. */
  firstLineShifts: new Map(),

  /** A path from the root. Its `..` are left, since they may follow a link. */
  absolute(path) {
    return path.startsWith("/") ? path : `${files.cwd}/${path}`;
  },

  /** A path from a folder, with no `.` or `..` in it. */
  resolve(folder, path) {
    const names = [];
    for (const name of (path.startsWith("/") ? path : `${folder}/${path}`).split("/")) {
      if (name === "..") names.pop();
      else if (name && name !== ".") names.push(name);
    }
    return `/${names.join("/")}`;
  },

  parent(path) {
    return path.slice(0, path.lastIndexOf("/")) || "/";
  },

  /** "file" or "folder", or undefined if there is nothing. */
  kind(path) {
    try {
      return system("path", [path, { stat: [true] }]).kind;
    } catch {
      return undefined;
    }
  },

  /**
   * The kind of what a folder has by a name. The host reports each look outside the mounts as a denial,
   * and a search for a package would make many, so such a folder is listed first.
   */
  kindIn(folder, name) {
    const isMounted = files.mounts.some((mount) => `${folder}/`.startsWith(`${mount}/`));
    try {
      if (!isMounted && !system("path", [folder, "list"]).some(([entry]) => entry === name))
        return undefined;
    } catch {
      return undefined;
    }
    return files.kind(files.resolve(folder, name));
  },

  /** An absolute path with every link followed. */
  realPath(path) {
    let real = "/";
    for (const name of path.split("/")) {
      const next = files.resolve(real, name);
      const { kind } = system("path", [next, { stat: [false] }]);
      if (kind === "link") {
        // This fails for a circle of links.
        system("path", [next, { stat: [true] }]);
        const target = system("path", [next, "readLink"]);
        real = files.realPath(target.startsWith("/") ? target : `${real}/${target}`);
      } else {
        real = next;
      }
    }
    return real;
  },

  /** The rest of an open file or pipe, as UTF-8. */
  readRest(fd) {
    const pieces = [];
    let length = 0;
    for (;;) {
      const piece = system("read", [fd, 2 ** 30, null]);
      if (piece.length === 0) break;
      pieces.push(piece);
      length += piece.length;
    }
    if (pieces.length === 1) return system("decode", [false], pieces[0]);
    const bytes = new Uint8Array(length);
    for (const piece of pieces.reverse()) {
      length -= piece.length;
      bytes.set(piece, length);
    }
    return system("decode", [false], bytes);
  },

  /** A source file's text, without a byte order mark. */
  readSource(path) {
    let fd;
    try {
      fd = system("open", [path, READING]);
      const text = files.readRest(fd);
      return text.startsWith("\ufeff") ? text.slice(1) : text;
    } catch (code) {
      throw require("./system-error.js")(code, "open", path);
    } finally {
      if (fd !== undefined) system("close", [fd]);
    }
  },
};

module.exports = files;
