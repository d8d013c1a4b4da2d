// Spells out Unicode properties such as \p{L}, which the plugin's engine has no tables for. This
// runs in Node during the build, and prelude.js uses its result.

/** Every character in order, as two texts, since surrogates would pair up in one. */
function allCharacters() {
  const between = (first, end) =>
    Array.from({ length: end - first }, (_, index) => String.fromCodePoint(first + index)).join("");
  return [between(0, 0xdc00), between(0xdc00, 0x110000)];
}

/** The characters that an escape matches, as the inside of a character class. */
function ranges(pattern, texts) {
  const runs = texts.flatMap((text) => text.match(pattern) ?? []);
  const escaped = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return runs.map((run) => `${escaped(run)}-${escaped([...run.slice(-2)].at(-1))}`).join("");
}

/** The ranges of each property escape that some code mentions, by the escape. */
export function propertiesIn(code) {
  const table = {};
  const texts = allCharacters();
  for (const mentioned of new Set(code.match(/\\[pP]\{[\w=]+\}/g))) {
    let pattern;
    try {
      pattern = new RegExp(`${mentioned}+`, "gu");
    } catch {
      // It is no property of characters, so the engine refuses it too if it is ever used.
      continue;
    }
    table[mentioned] = ranges(pattern, texts);
  }
  return table;
}
