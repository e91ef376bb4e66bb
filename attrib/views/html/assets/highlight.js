// Syntax colouring for C, C++, CUDA and Python. It only cuts text into pieces and names them, so
// the pieces of a line always join up to that line. No pattern backtracks over a long text.

/** @typedef {{kind: string, text: string}} Token `kind` is "" for plain text. */

/**
 * The first rule that matches at a position wins. Patterns have no capturing groups.
 * @typedef {{rules: [string, RegExp][], words: Map<string, string>}} Language
 */

/** @param {Record<string, string>} lists Words, by kind. */
function wordKinds(lists) {
  return new Map(Object.entries(lists).flatMap(([kind, words]) =>
    words.split(/\s+/).map((word) => /** @type {[string, string]} */ ([word, kind]))));
}

/** @type {Language} */
const C_FAMILY = {
  rules: [
    ["comment", /\/\/.*|\/\*[^]*?(?:\*\/|(?![^]))/],
    ["directive", /^ *# *\w+(?: *<[^>\n]*>)?/],
    ["string", /R"\w*\([^]*?(?:\)\w*"|(?![^]))|"(?:\\[^]|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/],
    ["number", /\.?\d(?:[eEpP][-+]|'\w|[\w.])*/],
    ["cuda", /<<<|>>>(?= *\()/],
    ["word", /[A-Za-z_]\w*/],
  ],
  words: wordKinds({
    keyword: `alignas alignof asm break case catch class concept const const_cast consteval
      constexpr continue decltype default delete do dynamic_cast else enum explicit extern false
      final for friend goto if inline mutable namespace new noexcept nullptr operator override
      private protected public reinterpret_cast requires return sizeof static static_assert
      static_cast struct switch template this throw true try typedef typename union using virtual
      volatile while`,
    type: `auto bool char dim3 double float half int int8_t int16_t int32_t int64_t long short
      signed size_t uint8_t uint16_t uint32_t uint64_t unsigned void`,
    cuda: `__constant__ __device__ __forceinline__ __global__ __host__ __launch_bounds__ __managed__
      __noinline__ __restrict__ __shared__ __syncthreads __syncwarp blockDim blockIdx gridDim
      threadIdx warpSize`,
  }),
};

/** @type {Language} */
const PYTHON = {
  rules: [
    ["comment", /#.*/],
    ["directive", /^ *@[\w.]+/],
    ["string", /[rbfuRBFU]{0,2}(?:"""[^]*?(?:"""|(?![^]))|'''[^]*?(?:'''|(?![^])))/],
    ["string", /[rbfuRBFU]{0,2}(?:"(?:\\[^]|[^"\\\n])*"?|'(?:\\[^]|[^'\\\n])*'?)/],
    ["number", /\.?\d(?:[eE][-+]|[\w.])*/],
    ["word", /[A-Za-z_]\w*/],
  ],
  words: wordKinds({
    keyword: `False None True and as assert async await break class continue def del elif else
      except finally for from global if import in is lambda nonlocal not or pass raise return try
      while with yield`,
    type: "bool bytes dict float int list self set str tuple",
  }),
};

/** @param {string} path */
function languageOf(path) {
  if (/\.(py|pyi|pyw|pyx)$/i.test(path)) return PYTHON;
  return /\.(c|cc|cpp|cxx|c\+\+|cu|cuh|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp)$/i.test(path)
    ? C_FAMILY : null;
}

/**
 * @param {string} text
 * @param {Language} language
 * @returns {Generator<Token>}
 */
function* tokensOf(text, { rules, words }) {
  const pattern = new RegExp(rules.map(([, rule]) => `(${rule.source})`).join("|"), "gm");
  let end = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    let kind = rules[match.indexOf(match[0], 1) - 1][0];
    if (kind === "word") {
      kind = words.get(match[0]) || (text[pattern.lastIndex] === "(" ? "function" : "");
    }
    if (!kind) continue;
    yield { kind: "", text: text.slice(end, match.index) };
    yield { kind, text: match[0] };
    end = pattern.lastIndex;
  }
  yield { kind: "", text: text.slice(end) };
}

/**
 * @param {string[]} lines
 * @param {string} path Its ending chooses the language.
 * @returns {Token[][]} For each line.
 */
export function highlight(lines, path) {
  const language = languageOf(path);
  if (!language) return lines.map((text) => [{ kind: "", text }]);
  /** @type {Token[][]} */
  const result = [[]];
  for (const { kind, text } of tokensOf(lines.join("\n"), language)) {
    text.split("\n").forEach((piece, index) => {
      if (index > 0) result.push([]);
      if (piece) result[result.length - 1].push({ kind, text: piece });
    });
  }
  return result;
}
