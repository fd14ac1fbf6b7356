import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import yauzl from 'yauzl';
import { makeDirectory } from '../../base/directories.ts';
import { describeError, UserError } from '../../base/errors.ts';
import { formatSize, GB, MB } from '../../base/text/size.ts';
import { quote } from '../../base/text/terminal.ts';
import { findExecutable } from '../process/executable.ts';
import { startTool } from '../world/store.ts';
import { entriesIn } from '../world/survey.ts';
import type { Offer, Site } from './source.ts';

const LARGEST = 8 * GB;
const MOST_FILES = 200_000;
/** The room on the disk is looked at after each so many bytes. */
const STRIDE = 4 * MB;
const LARGEST_TEXT = 4 * MB;
const [TYPE, LINK] = [0o170000, 0o120000];

const damaged = (why: string): UserError => new UserError(`the download is a damaged archive: ${why}`);
const tooLarge = (): UserError => damaged(`it unpacks to more than ${formatSize(LARGEST)} or ${MOST_FILES} files`);

type Opener = () => AsyncGenerator<Buffer>;

async function* bytesOf(entry: yauzl.Entry, opening: Promise<AsyncIterable<Buffer>>): AsyncGenerator<Buffer> {
  let sum = 0;
  for await (const chunk of await opening) {
    sum = crc32(chunk, sum);
    yield chunk;
  }
  if (sum !== entry.crc32) throw damaged(`${quote(entry.fileName)} does not have its checksum`);
}

/** The library refuses a name that leads out of the directory, and a file that is not of its stated size. */
async function eachInZip(path: string, visit: (entry: yauzl.Entry, open: Opener) => Promise<void>): Promise<void> {
  try {
    const zip = await promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open)(path, { lazyEntries: true });
    if (zip.entryCount > MOST_FILES) throw tooLarge();
    const open = promisify<yauzl.Entry, Readable>(zip.openReadStream.bind(zip));
    await new Promise((resolve, reject) => {
      zip.on('end', resolve).on('error', reject);
      zip.on('entry', (entry) => visit(entry, () => bytesOf(entry, open(entry))).then(() => zip.readEntry(), reject));
      zip.readEntry();
    });
  } catch (error) {
    throw error instanceof UserError || 'syscall' in Object(error) ? error : damaged(describeError(error));
  }
}

/** The names in a jar, with the text of the one that is `wanted`. */
export async function readJar(path: string, wanted?: string): Promise<{ names: string[]; text?: string }> {
  const found: { names: string[]; text?: string } = { names: [] };
  await eachInZip(path, async ({ fileName, uncompressedSize }, open) => {
    found.names.push(fileName);
    if (fileName === wanted && uncompressedSize < LARGEST_TEXT) found.text = await text(open());
  });
  return found;
}

/** For a jar whose maker lists no checksum. */
export const checkJar = (path: string): Promise<void> =>
  eachInZip(path, (_, open) => pipeline(open(), new Writable({ write: (_chunk, _encoding, done) => done() })));

export async function download(site: Site, { download }: Offer, path: string): Promise<string> {
  if (!download) throw new Error('the offer has no download');
  makeDirectory(dirname(path));
  await site.web.save(download, path);
  return path;
}

/** Gives the directory that it has unpacked into. `place` gives each file's path there, or nothing to leave it out. */
export async function fetchZip(site: Site, offer: Offer, place: (name: string) => string | undefined): Promise<string> {
  const archive = await download(site, offer, join(site.scratch, 'download'));
  const root = join(site.scratch, 'tree');
  let [total, done] = [0, 0];
  await eachInZip(archive, async ({ fileName, uncompressedSize, externalFileAttributes }) => {
    if (((externalFileAttributes >>> 16) & TYPE) === LINK) throw damaged(`${quote(fileName)} is a link`);
    if (place(fileName)) total += uncompressedSize;
  });
  if (total > LARGEST) throw tooLarge();
  site.needRoom(total);
  await eachInZip(archive, async ({ fileName, uncompressedSize, externalFileAttributes }, open) => {
    const name = place(fileName);
    if (!name || name.endsWith('/')) return;
    makeDirectory(dirname(join(root, name)));
    const mode = (externalFileAttributes >>> 16) & 0o100 ? 0o777 : 0o666;
    await pipeline(open(), createWriteStream(join(root, name), { mode }));
    done += uncompressedSize;
    site.progress('unpacking', done, total);
  });
  return root;
}

/** tar refuses a name with "..", and makes links only at the end, so nothing is written through one. */
export async function fetchTarXz(site: Site, offer: Offer): Promise<string> {
  try {
    findExecutable('xz', '/');
  } catch {
    throw new UserError('xz is needed to unpack it; on Debian and Ubuntu: apt install xz-utils');
  }
  const archive = await download(site, offer, join(site.scratch, 'download'));
  const root = join(site.scratch, 'tree');
  makeDirectory(root);
  const xz = startTool('xz', ['--decompress', '--stdout', '--memlimit=512MiB']);
  const tar = startTool('tar', ['--extract', '--file=-', '--no-same-owner', '--no-same-permissions', '-C', root]);
  const [input, { size }] = [createReadStream(archive), statSync(archive)];
  async function* metered(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let [done, checked] = [0, 0];
    for await (const chunk of chunks) {
      done += chunk.length;
      if (done > LARGEST) throw tooLarge();
      if (done - checked > STRIDE) {
        site.needRoom(0);
        checked = done;
      }
      site.progress('unpacking', input.bytesRead, size);
      yield chunk;
    }
  }
  input.pipe(xz.child.stdin);
  await pipeline(xz.child.stdout, metered, tar.child.stdin).catch((error: unknown) => {
    xz.child.stdout.destroy();
    if (error instanceof UserError) throw error;
  });
  const failed = (await Promise.all([xz.ended, tar.ended])).find(({ status, said }) => status !== 0 && said);
  if (failed) throw damaged(failed.said.split('\n')[0] ?? '');
  if ((await tar.ended).status !== 0) throw damaged('tar was ended');
  for (const [path, stats] of entriesIn(root)) {
    if (!stats.isFile() && !stats.isDirectory())
      throw damaged(`${quote(path.toString().slice(root.length + 1))} is a link or a device`);
  }
  return root;
}
