// A command is stored as a list of words, and typed as one line.

const QUOTED = /'([^']*)'|"([^"$`\\]*)"/g;

function needsShell(line) {
  return /[|&;<>()$`*?~#\\{}[\]'"\n]|^\s*\w+=/.test(line.trim().replace(QUOTED, "_"));
}

/** A line with pipes, variables or wildcards is given to `sh`. */
export function toArgv(line) {
  if (needsShell(line)) return ["sh", "-c", line];
  return (line.match(/(?:[^\s'"]|'[^']*'|"[^"]*")+/g) ?? []).map((word) => word.replace(QUOTED, "$1$2"));
}

export function toLine(argv) {
  const [shell, flag, line] = argv;
  if (argv.length === 3 && shell === "sh" && flag === "-c" && needsShell(line)) return line;
  const quote = (word) => `'${word.replaceAll("'", `'"'"'`)}'`;
  return argv.map((word, i) => (/^[\w@%+=:,./-]+$/.test(word) && (i || !word.includes("=")) ? word : quote(word))).join(" ");
}
