// What TypeScript's checker finds in one version of an npm package: `probe.js TYPESCRIPT PROJECT list|check NAME`.
// It reads and prints what probe.py does. `list` covers the main entry point.
const [, , compiler, project, command, name] = process.argv;
const ts = require(compiler);
const names = command === "check" ? JSON.parse(require("fs").readFileSync(0, "utf8")) : [name];
const options = { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler, types: [] };
const fileOf = (path) => ts.resolveModuleName(path, `${project}/main.ts`, options, ts.sys).resolvedModule?.resolvedFileName;
const files = new Map([...new Set(names.map((each) => each.split(".")[0]))].map((path) => [path, fileOf(path)]));
const program = ts.createProgram([...files.values()].filter(Boolean), options);
const checker = program.getTypeChecker();

const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);

function moduleOf(path) {
  const source = files.get(path) && program.getSourceFile(files.get(path));
  return source && checker.getSymbolAtLocation(source);
}

/** The exports of a module or namespace, and the properties of a type and of a value. */
function inside(symbol) {
  const found = symbol.flags & ts.SymbolFlags.Module ? [...checker.getExportsOfModule(symbol)] : [];
  const main = symbol.exports?.get("export=") ?? (symbol.flags & ts.SymbolFlags.Module && symbol.exports?.get("default"));
  const target = main ? resolved(main) : symbol;
  const types = [];
  if (target.flags & ts.SymbolFlags.Type) types.push(checker.getDeclaredTypeOfSymbol(target));
  if (target.flags & ts.SymbolFlags.Value) types.push(checker.getTypeOfSymbol(target));
  return [...found, ...types.flatMap((type) => checker.getPropertiesOfType(type))];
}

function works(dotted) {
  const [path, ...steps] = dotted.split(".");
  let symbol = moduleOf(path);
  for (const step of steps) symbol = symbol && inside(resolved(symbol)).find((each) => each.name === step);
  return Boolean(symbol);
}

function isPublic(symbol) {
  const declaration = symbol.declarations?.[0];
  const isHidden = declaration && ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier;
  const isBuiltIn = !declaration || /node_modules\/(typescript|@types\/node)\//.test(declaration.getSourceFile().fileName);
  return !isHidden && !isBuiltIn && /^[a-z$][\w$]*$/i.test(symbol.name) && symbol.name !== "default";
}

function listed() {
  const groups = [];
  const members = new Map();
  for (const symbol of inside(moduleOf(name)).filter(isPublic)) {
    groups.push([`${name}.${symbol.name}`]);
    const owner = resolved(symbol);
    const hasMembers = owner.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface | ts.SymbolFlags.Enum | ts.SymbolFlags.Module);
    for (const member of hasMembers ? inside(owner).filter(isPublic) : []) {
      const key = resolved(member).declarations?.[0] ?? member;
      members.set(key, [...(members.get(key) ?? []), `${name}.${symbol.name}.${member.name}`]);
    }
  }
  return [...groups, ...members.values()];
}

console.log(JSON.stringify(command === "list" ? listed() : Object.fromEntries(names.map((each) => [each, works(each)]))));
