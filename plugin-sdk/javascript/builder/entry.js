// The component's exports, over the tools that the author's module exports. This is evaluated once,
// while the component is built, and the engine's memory is kept.

import "./prelude.js";

import { ToolError, call, describe } from "fumehood:tools";
import about from "fumehood:package";

/** An exception as its author wants to see it: their own frames, by file and line. */
function explain(error) {
  if (error instanceof ToolError) return error.message;
  if (!(error instanceof Error)) return `uncaught ${String(error?.message ?? error)}`;
  const frames = [...String(error.stack).matchAll(/^(.*)@.*bundle\.js:(\d+):\d+$/gm)]
    .map(([, name, line]) => [
      name.replace(/^.*(\*|\.[cm]?[jt]s(\/|$))|[/<]+$/g, ""),
      globalThis.fumehoodPlaces[line - 1],
    ])
    .filter(([, place]) => place)
    .map(([name, place]) => `\n    at ${name ? `${name} (${place})` : place}`);
  const cause = error.cause instanceof Error ? `\ncaused by ${explain(error.cause)}` : "";
  return `${error}${frames.slice(0, 50).join("")}${cause}`;
}

let plugin, description;
try {
  plugin = await import("fumehood:plugin");
  description = JSON.stringify({ ...about, tools: describe(plugin) });
  console.log(`\nfumehood-built ${JSON.stringify({ description })}`);
} catch (error) {
  console.log(`\nfumehood-built ${JSON.stringify({ error: explain(error) })}`);
}

export const tools = {
  describe: () => description,
  async call(name, input) {
    try {
      return await call(plugin, name, input);
    } catch (error) {
      // Only a string becomes the contract's error. Anything else that is thrown traps.
      throw explain(error).toWellFormed();
    }
  },
};
