// Feeds the importer damaged templates. It must refuse one, or give a config that loads and text that is safe to print.
// Usage: node bench/fuzz-import.mjs SECONDS [SEED] [DIR]. DIR holds the templates to damage; the default is the fixtures.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { importTemplate, UserError } from './load-importer.mjs';

const [seconds = '10', seed = '1', from = fileURLToPath(new URL('../test/fixtures/import', import.meta.url))] =
  process.argv.slice(2);

let state = Number(seed);
function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}
const oneOf = (items) => items[below(items.length)];

const SCRAPS = [
  ...[
    '"',
    "'",
    '"""',
    '\\',
    '\\"',
    '\\n',
    '\n',
    '\r',
    '\0',
    '\\u0000',
    '\\ud800',
    '\x1b[2J',
    '\\u001b[2J',
    '\u202e',
    '\ue000',
    '\ue005',
  ],
  ...[
    '{',
    '}',
    '{{',
    '}}',
    '{port}',
    '{oops}',
    '{{$FormattedArgs}}',
    '{{SERVER_NAME}}',
    '$',
    '$(',
    '`',
    ';',
    '|',
    '(',
    ')',
    '[',
    ']',
  ],
  ...['(?<username>', '(a+)+', '../', '/', '__proto__', 'constructor', '&a ', '*a', '=', '.', ' '],
];
const VALUES = ['null', '[]', '{}', '0', '-1', '1e99', 'true', '""', '[[]]', '{"a":{}}', '"__proto__"', '"../../x"'];

function replaceOne(text, pattern, change) {
  const found = oneOf([...text.matchAll(pattern)]);
  return found ? text.slice(0, found.index) + change(found[0]) + text.slice(found.index + found[0].length) : text;
}

const MUTATIONS = [
  (text, at) => text.slice(0, at) + oneOf(SCRAPS) + text.slice(at),
  (text, at) => text.slice(0, at) + oneOf(SCRAPS).repeat(below(2000)) + text.slice(at),
  (text, at) => text.slice(0, at) + text.slice(at + 1 + below(20)),
  (text) => replaceOne(text, /.*\n/g, (line) => line.repeat(below(3))),
  (text) => replaceOne(text, /(?<=: )("(?:[^"\\]|\\.)*"|\w+)/g, () => oneOf(VALUES)),
  // These two keep JSON whole, so that the damage gets past the parser.
  (text) => replaceOne(text, /\w+/g, (word) => word + JSON.stringify(oneOf(SCRAPS)).slice(1, -1)),
  (text) => replaceOne(text, /\w+/g, () => JSON.stringify(oneOf(SCRAPS)).slice(1, -1)),
];

const dir = mkdtempSync(join(tmpdir(), 'lobbyring-fuzz-'));
cpSync(from, dir, { recursive: true });
const files = readdirSync(dir).sort();
const templates = files.filter((file) => /\.kvp$|^egg-/.test(file));
const UNSAFE = /(?![\n\t])[\p{Cc}\u202a-\u202e\ue000-\ue005]/u;

async function attempt(template) {
  try {
    const { files, advice } = await importTemplate(join(dir, template), '/srv/game', oneOf([{}, { query: 'tcp' }]));
    return ['loaded', [...Object.values(files), ...advice].join('\n')];
  } catch (error) {
    // Whatever a template says, the importer must spell it as valid TOML.
    if (!(error instanceof UserError) || error.message.includes('not valid TOML')) throw error;
    return ['refused', error.message.replace(/[\ue000-\ue005]/g, '')];
  }
}

const tally = { loaded: 0, refused: 0 };

for (const end = Date.now() + Number(seconds) * 1000; Date.now() < end; ) {
  const template = oneOf(templates);
  const path = join(dir, oneOf(files.filter((file) => file.startsWith(template.replace(/\.kvp$/, '')))));
  const clean = readFileSync(path, 'utf8');
  let text = clean;
  for (let left = 1 + below(3); left > 0; left--) text = oneOf(MUTATIONS)(text, below(text.length));
  writeFileSync(path, text);
  const started = process.cpuUsage();
  try {
    const [result, output] = await attempt(template);
    if (UNSAFE.test(output)) throw new Error(`unsafe text in ${JSON.stringify(output)}`);
    const { user } = process.cpuUsage(started);
    if (user > 3e6) throw new Error(`it took ${user / 1e6} s of CPU`);
    tally[result]++;
  } catch (error) {
    console.error(`${join(dir, template)} fails, with the damage left in ${path}:`, error);
    process.exit(1);
  }
  writeFileSync(path, clean);
}
rmSync(dir, { recursive: true });
console.log(`seed ${seed}: ${tally.loaded} loaded, ${tally.refused} refused, none crashed or hung`);
