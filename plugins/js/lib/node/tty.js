// node:tty. Nothing is a terminal here.

exports.isatty = () => false;
