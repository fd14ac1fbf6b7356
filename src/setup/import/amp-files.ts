// The config files that AMP keeps for a game, as templates for `files`.
import { posix } from 'node:path';
import { orNothing } from '../../base/errors.ts';
import { quote } from '../../base/text/terminal.ts';
import { extensionOf } from '../config/file-formats.ts';
import { keysIn, mergeLines } from '../config/file-lines.ts';
import { canMerge, isTable, MERGE } from '../config/file-merge.ts';
import type { AmpSource, Stage } from './amp-source.ts';
import type { AmpValues } from './amp-values.ts';
import { type FileSetting, fitsJson, jsonSettings, lineSettings } from './settings-file.ts';
import { isBeside, parseJson, readBeside } from './source.ts';
import { cleaned, hasMark, inside } from './template.ts';

type ConfigFile = AmpSource['configFiles'][number];
type Entry = FileSetting & { typed: boolean; vital: boolean };

/** The name of the file that a stage downloads, if that lies beside the template as part of it. */
export function shippedFile({ path }: AmpSource, stage: Stage): string | undefined {
  const name = posix.basename(stage.UpdateSourceData).replace(/\?.*/, '');
  return stage.UpdateSource === 'FetchURL' && isBeside(path, name) ? name : undefined;
}

const seedName = (file: ConfigFile): string => posix.basename(file.ConfigFileTemplate || file.ConfigFile);

/** The text with which AMP starts a file off. */
function seedOf(source: AmpSource, values: AmpValues, file: ConfigFile): string | undefined {
  const wanted = seedName(file);
  const stages = [...source.updates, ...source.preStart].filter((stage) => stage.UpdateSourcePlatform !== 'Windows');
  const stage = stages.find((each) => posix.basename(each.UpdateSourceArgs) === wanted && shippedFile(source, each));
  const name = stage && shippedFile(source, stage);
  const text = name && orNothing(() => cleaned(readBeside(source.path, name)).replaceAll('\r\n', '\n'));
  return text && file.ConfigType === 'template' ? values.fill(text) : text;
}

function pathOf(type: string, key: string): string[] | undefined {
  if (type === 'json') return key.startsWith('$.') ? key.slice(2).split('.') : undefined;
  if (type === 'xml') return key.includes('/') ? [key] : undefined;
  if (type === 'ini') return /^([^$].*)\.([^.]+)$/.exec(key)?.slice(1);
  return /^[^$/]/.test(key) ? [key] : undefined;
}

function entriesOf({ settings }: AmpSource, values: AmpValues, file: ConfigFile): Entry[] {
  const entry = (field: string, path: string[] | undefined, input = ''): Entry[] => {
    if (!path || !values.has(field)) return [];
    const value = values.of(field);
    const vital = hasMark(value);
    return [
      {
        path,
        value,
        vital,
        typed: field.startsWith('$') || !/^(text|textarea|password)$/i.test(input) || /^(true|false)$/.test(value),
      },
    ];
  };
  const mapped = file.Subsections.flatMap(({ Heading, SettingMappings }) =>
    Object.entries(SettingMappings).flatMap(([key, field]) =>
      entry(field, Heading === '$root' ? [cleaned(key)] : [Heading, cleaned(key)]),
    ),
  );
  const own = settings.filter(
    (each) => file.AutoMap && !each.IncludeInCommandLine && !each.Special && each.InputType !== 'list',
  );
  return [
    ...mapped,
    ...own.flatMap((each) => entry(each.FieldName, pathOf(file.ConfigType, each.ParamFieldName), each.InputType)),
  ];
}

/** Finds the value that the last step of an XPath names: an element's text, or an attribute. */
function xmlPlace(xpath: string): RegExp | undefined {
  const [, element, key, name, attribute] =
    /(\w+)(?:\[@(\w+)='([\w ]+)'\])?(?:\/@(\w+))?$/.exec(xpath.slice(-200)) ?? [];
  if (!element) return undefined;
  const opening = `<${element}\\b${key ? `(?=[^>]*\\b${key}="${name}")` : ''}`;
  return new RegExp(attribute ? `(${opening}[^>]*?\\s${attribute}=")[^"]*` : `(${opening}[^>]*(?<!/)>)[^<]*`);
}

/** How to tell whether the seed has a setting, and how to make the template. Undefined if none can be made. */
function makerOf(file: ConfigFile, target: string, seed: string | undefined) {
  if (file.ConfigType === 'xml') {
    const set = (text: string, { path, value }: Entry): string => {
      const escaped = value.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
      return text.replace(xmlPlace(path.join()) ?? /(?!)/, (_, opening) => opening + escaped);
    };
    const seeded = ({ path }: Entry): boolean => xmlPlace(path.join())?.test(seed ?? '') === true;
    const possible = seed && extensionOf(target) === 'xml';
    return possible ? { seeded, fits: seeded, text: (all: Entry[]) => all.reduce(set, seed) } : undefined;
  }
  if (!canMerge(target) || (file.ConfigType === 'json') !== (extensionOf(target) === 'json')) return undefined;
  if (file.ConfigType === 'json') {
    const data = orNothing(() => parseJson(seed ?? '', ''));
    const found = ({ path }: Entry) => path.reduce((at, key) => (isTable(at) ? at[key] : undefined), data);
    const typed = (each: Entry): Entry =>
      found(each) === undefined ? each : { ...each, typed: typeof found(each) !== 'string' };
    const seeded = (each: Entry): boolean =>
      typeof found(each) !== 'undefined' &&
      typeof found(each) !== 'object' &&
      (each.value !== '' || found(each) === '');
    return { seeded, fits: fitsJson, text: (all: Entry[]) => jsonSettings(all.map(typed)) };
  }
  const spell = (key: string, value: string): string =>
    (file.ConfigFormat || '{0}={1}').replace(/\{([01])\}/g, (_, which) => (which === '0' ? key : value));
  const keys = new Set(keysIn(seed ?? ''));
  const seeded = (each: Entry): boolean => keysIn(lineSettings(target, [each], spell)).some((key) => keys.has(key));
  const text = (all: Entry[]): string => {
    const own = lineSettings(target, all, spell);
    // A game may misread an INI file that lacks the rest, such as its version. What the seed leaves blank is the game's to fill.
    return seed && file.ConfigType === 'ini' ? MERGE + mergeLines(seed.replace(/^[^=\n]*=[ \t]*\n/gm, ''), own) : own;
  };
  return { seeded, fits: () => true, text };
}

/**
 * Only the files that hold a port, a name, a password or the capacity. The others are the game's own.
 * `seeds` names those that are whole in the result, and so need no installing.
 */
export function ampFiles(source: AmpSource, values: AmpValues, gaps: string[]) {
  const files = new Map<string, string>();
  const seeds = new Set<string>();
  const unset = new Set<string>();
  const plans = source.configFiles.flatMap((file) => {
    const target = inside(values.fill(file.ConfigFile));
    if (!target || target === '.') {
      gaps.push(`It would write ${quote(file.ConfigFile)}, which is not the game's to write.`);
      return [];
    }
    const seed = seedOf(source, values, file);
    if (file.ConfigType !== 'template')
      return { file, target, seed, maker: makerOf(file, target, seed), entries: entriesOf(source, values, file) };
    if (seed) seeds.add(seedName(file));
    if (seed) files.set(target, seed.endsWith('\n') ? seed : `${seed}\n`);
    else
      gaps.push(
        `${quote(target)} is made from a file that is not beside the template, or not UTF-8: write it by hand.`,
      );
    return [];
  });
  // AMP sets a key in whichever file has it. One that no seed has goes to the first file that could.
  const keyOf = ({ path }: Entry): string => path.join('.');
  const placed = new Set(
    plans.flatMap(({ maker, entries }) => entries.filter((each) => maker?.seeded(each)).map(keyOf)),
  );
  for (const { file, target, seed, maker, entries } of plans) {
    const strays = entries.filter((each) => each.vital && (!file.AutoMap || !placed.has(keyOf(each))));
    for (const stray of strays) placed.add(keyOf(stray));
    const chosen = entries.filter((each) => maker?.fits(each) && (maker.seeded(each) || strays.includes(each)));
    const byHand = strays.filter((each) => !chosen.includes(each)).map((each) => `${keyOf(each)} = ${each.value}`);
    if (byHand.length > 0) gaps.push(`Set by hand in ${quote(target)}: ${byHand.join(', ')}`);
    if (maker && chosen.some((each) => each.vital)) files.set(target, maker.text(chosen));
    if (seed && files.has(target) && ['ini', 'xml'].includes(file.ConfigType)) seeds.add(seedName(file));
    if (!seed && entries.length > strays.length) unset.add(posix.basename(target));
  }
  if (unset.size > 0) gaps.push(`AMP's other defaults for ${[...unset].join(', ')}: the game's own apply.`);
  return { files: Object.fromEntries(files), seeds };
}
