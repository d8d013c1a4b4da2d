// Starts Node's queue of ticks, which also reports unhandled rejections.

require("node:events");
module.exports = require("internal/process/task_queues").setupTaskQueue();
