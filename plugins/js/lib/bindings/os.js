// The machine as node:os describes it: one processor, one user and no network.

const { missing } = require("../engine.js");
const process = require("../process.js");

const home = () => process.env.HOME ?? "/tmp";

module.exports = {
  isBigEndian: false,
  getAvailableParallelism: () => 1,
  getCPUs: () => ["wasm32", 0, 0, 0, 0, 0, 0],
  getFreeMem: missing("os.freemem"),
  getHomeDirectory: home,
  getHostname: () => "sandbox",
  getInterfaceAddresses: () => [],
  getLoadAvg() {},
  getOSInformation: () => ["Linux", "", "0.0.0", "wasm32"],
  getPriority: () => 0,
  getTotalMem: missing("os.totalmem"),
  getUptime: () => process.uptime(),
  getUserInfo: () => ({ uid: 0, gid: 0, username: "root", homedir: home(), shell: "/bin/sh" }),
  setPriority: missing("os.setPriority"),
};
