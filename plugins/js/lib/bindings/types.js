// `util.types`: tests of a value's built-in class.

const { classOf } = require("../engine.js").native;

/** The classes that each test accepts. */
const CLASSES = {
  isAnyArrayBuffer: ["ArrayBuffer", "SharedArrayBuffer"],
  isArgumentsObject: ["Arguments"],
  isArrayBuffer: ["ArrayBuffer"],
  isAsyncFunction: ["AsyncFunction", "AsyncGeneratorFunction"],
  isBigIntObject: ["BigInt"],
  isBooleanObject: ["Boolean"],
  isBoxedPrimitive: ["BigInt", "Boolean", "Number", "String", "Symbol"],
  isDataView: ["DataView"],
  isDate: ["Date"],
  isExternal: [],
  isGeneratorFunction: ["GeneratorFunction", "AsyncGeneratorFunction"],
  isGeneratorObject: ["Generator", "AsyncGenerator"],
  isMap: ["Map"],
  isMapIterator: ["Map Iterator"],
  isModuleNamespaceObject: ["Module"],
  isNativeError: ["Error"],
  isNumberObject: ["Number"],
  isPromise: ["Promise"],
  isProxy: ["Proxy"],
  isRegExp: ["RegExp"],
  isSet: ["Set"],
  isSetIterator: ["Set Iterator"],
  isSharedArrayBuffer: ["SharedArrayBuffer"],
  isStringObject: ["String"],
  isSymbolObject: ["Symbol"],
  isWeakMap: ["WeakMap"],
  isWeakSet: ["WeakSet"],
};

for (const [test, classes] of Object.entries(CLASSES)) {
  const [only] = classes;
  exports[test] =
    classes.length === 1
      ? (value) => classOf(value) === only
      : (value) => classes.includes(classOf(value));
}
