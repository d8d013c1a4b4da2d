/**
 * @typedef {{ message: string, file?: string | null, line?: number | null }} Finding
 *   One thing that a verifier found. Lines count from 1.
 * @typedef {{ score?: number | null, findings?: Finding[], details?: object }} Reasons
 */

/** A verifier's answer, with its reasons. */
export class Verdict {
  /**
   * @param {"pass" | "fail" | "undecided"} verdict
   * @param {string} summary
   * @param {Reasons} [reasons]
   */
  constructor(verdict, summary = "", { score = null, findings = [], details = {} } = {}) {
    this.verdict = verdict;
    this.summary = summary;
    this.score = score;
    this.findings = findings.map(({ message, file = null, line = null }) => ({
      message,
      file,
      line,
    }));
    this.details = details;
  }

  /** The submission is right. @param {string} summary @param {Reasons} [reasons] */
  static pass(summary, reasons) {
    return new Verdict("pass", summary, reasons);
  }

  /** The submission is wrong. @param {string} summary @param {Reasons} [reasons] */
  static fail(summary, reasons) {
    return new Verdict("fail", summary, reasons);
  }

  /** The verifier cannot tell. @param {string} summary @param {Reasons} [reasons] */
  static undecided(summary, reasons) {
    return new Verdict("undecided", summary, reasons);
  }

  /** Adds the summary as a finding at a line of a file. @param {string} file @param {number} line */
  at(file, line) {
    const findings = [...this.findings, { message: this.summary, file, line }];
    return new Verdict(this.verdict, this.summary, { ...this, findings });
  }
}

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

export const VERDICT_SCHEMA = object({
  verdict: { enum: ["pass", "fail", "undecided"] },
  summary: { type: "string" },
  score: { type: ["number", "null"] },
  findings: {
    type: "array",
    items: object({
      message: { type: "string" },
      file: { type: ["string", "null"] },
      line: { type: ["integer", "null"] },
    }),
  },
  details: { type: "object" },
});
