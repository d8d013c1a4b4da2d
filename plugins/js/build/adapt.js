// The few changes to Node's modules and to Sucrase. Most make them quicker to load in an interpreter.

/** Replaces an exact text, so that a new release fails the build until it has been looked at. */
function replaced(text, old, replacement) {
  if (!text.includes(old)) throw new Error(`the library no longer has: ${old}`);
  return text.replace(old, () => replacement);
}

/** Makes the class of each error code when it is first used. Node makes some 400 at the start. */
function errors(text) {
  const lazy = `
    const declared = { __proto__: null };
    function E(code, ...rest) { declared[code] = rest; }
    const codes = new primordials.Proxy({ __proto__: null }, {
      get(made, code) {
        if (!(code in made) && code in declared) makeClass(code, ...declared[code]);
        return made[code];
      },
    });`;
  return replaced(replaced(text, "function E(", "function makeClass("), "const codes = {};", lazy);
}

/** The built-in objects that have no global name. */
const UNNAMED = {
  TypedArray: "Reflect.getPrototypeOf(Uint8Array)",
  ArrayIterator: "({ prototype: Reflect.getPrototypeOf([][Symbol.iterator]()) })",
  StringIterator: '({ prototype: Reflect.getPrototypeOf(""[Symbol.iterator]()) })',
};

/** Yields the name and the expression of each primordial that comes from an object's properties. */
function* copies(prefix, owner, takesThis) {
  const object = new Function(`return ${owner}`)();
  for (const key of object ? Reflect.ownKeys(object) : []) {
    const words = (key.description ?? key).split(".");
    const name = words.map((word) => word[0].toUpperCase() + word.slice(1)).join("");
    const written = key.description ?? JSON.stringify(key);
    const value = `${owner}[${written}]`;
    const { get, value: found } = Reflect.getOwnPropertyDescriptor(object, key);
    if (get) {
      yield [
        `${prefix}Get${name}`,
        `uncurryThis(ReflectGetOwnPropertyDescriptor(${owner}, ${written}).get)`,
      ];
    } else if (typeof found !== "function") {
      yield [prefix + name, value];
    } else if (takesThis) {
      yield [prefix + name, `uncurryThis(${value})`];
      yield [`${prefix}${name}Apply`, `applyBind(${value})`];
    } else {
      yield [prefix + name, owner === "Promise" ? `${value}.bind(Promise)` : value];
      yield [`${prefix}${name}Apply`, `applyBind(${value}, ${owner})`];
    }
  }
}

/** Writes out the primordials that `library` mentions, in place of the loops that copy every one. */
function primordials(text, library) {
  const loops = text.slice(
    text.indexOf("function getNewKey"),
    text.indexOf("primordials.IteratorPrototype ="),
  );
  const globals = [...new Set(loops.match(/(?<=^ {2}'?)\w+(?='?,$)/gm))];
  const all = [...globals.map((name) => [name, name]), ...Object.entries(UNNAMED)].flatMap(
    ([name, owner]) => {
      if (!/^[A-Z]/.test(name)) return [[name, owner]];
      return [
        [name, owner],
        ...copies(name, owner, name in UNNAMED),
        ...copies(`${name}Prototype`, `${owner}.prototype`, true),
      ];
    },
  );
  const mentioned = new Set(library.match(/\w+/g));
  // The rest of the file declares constants with the globals' names.
  const lines = all
    .filter(([name]) => mentioned.has(name))
    .map(([name, value]) => `primordials.${name} = ${value};`);
  return replaced(
    text,
    loops,
    `{ const { ${globals.filter((name) => /^[A-Z]/.test(name))} } = globalThis;\n${lines.join("\n")} }\n`,
  );
}

/** Changes some of a map of Node's modules by id. */
function adaptNode(modules) {
  const change = (id, edit) => modules.set(id, edit(modules.get(id)));
  change("internal/errors", errors);
  // There is only one realm.
  const realm = "runInNewContext('this', undefined, { contextName: 'internal' })";
  change("internal/util", (text) => replaced(text, realm, "primordials.globalThis"));
  change("internal/per_context/primordials", (text) =>
    primordials(text, [...modules.values()].join("\n")),
  );
}

/** Fills a table of 65,536 characters in one call. Its loop takes longer than most files do. */
function adaptSucrase(text) {
  const [loop, , table] = /for\(let (\w+)=128;\1<65536;\1\+\+\)([\w$]+)\[\1\]=1;/.exec(text);
  return replaced(text, loop, `${table}.fill(1,128);`);
}

module.exports = { adaptNode, adaptSucrase };
