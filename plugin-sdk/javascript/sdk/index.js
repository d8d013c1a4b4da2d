// Write fumehood tools and verifiers as JavaScript functions.
//
// Export what `tool` or `verifier` returns, and the export's name is the tool's. The JSON Schemas and
// the types that an editor shows follow from schemas in Zod, or in any other library that implements
// Standard Schema and Standard JSON Schema. What `console` prints is kept with the run, and an
// exception is an error with its stack.

export * as fs from "./fs.js";
export { ToolError, tool, verifier } from "./tools.js";
export { Verdict } from "./verdict.js";
