import * as fs from 'node:fs';
import * as path from 'node:path';
import { allKinds, readingPrelude } from '../../../lib/settings/script';
import { findIncompatibilities } from '../../support/powershell-51/check';

const root = path.resolve(__dirname, '..', '..', '..');

function filesIn(folder: string): Record<string, string> {
  const names = fs.readdirSync(path.join(root, folder), { recursive: true }) as string[];
  const scripts = names.filter((name) => name.endsWith('.ps1')).map((name) => path.join(folder, name));
  return Object.fromEntries(scripts.map((name) => [name, fs.readFileSync(path.join(root, name), 'utf8')]));
}

test('every shipped script runs on Windows PowerShell 5.1', async () => {
  const scripts = filesIn('lib');
  expect(Object.keys(scripts)).toContain('lib/host/scripts/bootstrap.ps1');
  const found = await findIncompatibilities(scripts);
  expect(found.map(({ script, line, problem }) => `${script}:${line}: ${problem}`)).toEqual([]);
});

test('what an inspection is sent can read every kind of setting, and change none', async () => {
  const script = readingPrelude(allKinds(), []);

  expect(await findIncompatibilities({ script })).toEqual([]);
  for (const block of ['Read', 'Test', 'Show'])
    expect(script.match(new RegExp(`^ {4}${block} = `, 'gm'))).toHaveLength(allKinds().length);
  expect(script).not.toMatch(/\b(Add|Import|Install|New|Remove|Rename|Resize|Set|Start|Stop|Write)-[A-Z]/);
});
