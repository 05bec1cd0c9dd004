// Assertions that work in every runtime.

const shown = (value) =>
  JSON.stringify(value, (_, x) => (typeof x === "bigint" ? `${x}n` : x))?.slice(0, 300);

export function ok(condition, what) {
  if (!condition) throw new Error(`not true: ${what}`);
}

function isSame(a, b, compare) {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return compare(a, b);
  const keys = Object.keys(b);
  return (
    Object.keys(a).length === keys.length && keys.every((key) => isSame(a[key], b[key], compare))
  );
}

export function equal(actual, expected) {
  if (!isSame(actual, expected, Object.is))
    throw new Error(`${shown(actual)} is not ${shown(expected)}`);
}

export async function holds(tensor, expected) {
  equal(await tensor.tolist(), expected);
}

export async function near(given, expected, tolerance = 1e-5) {
  const actual = given.tolist ? await given.tolist() : given;
  if (
    !isSame(actual, expected, (a, b) => a === b || Math.abs(a - b) <= tolerance * (1 + Math.abs(b)))
  ) {
    throw new Error(`${shown(actual)} is not near ${shown(expected)}`);
  }
}

/** `pattern` is matched against the error's name and message. */
export async function fails(action, pattern) {
  try {
    await action();
  } catch (error) {
    if (pattern.test(`${error.name}: ${error.message}`)) return;
    throw new Error(`expected ${pattern}, but got ${error.name}: ${error.message}`);
  }
  throw new Error(`expected ${pattern} from ${action}`);
}
