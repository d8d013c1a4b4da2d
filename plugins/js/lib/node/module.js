// node:module.

module.exports = require("../loader/commonjs.js");
