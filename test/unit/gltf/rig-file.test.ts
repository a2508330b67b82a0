import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { formatRig, readRig } from 'bitecs-rewind/gltf'
import { afterAll, expect, test } from 'vitest'

const folder = await mkdtemp(join(tmpdir(), 'bitecs-rewind-'))
afterAll(() => rm(folder, { recursive: true }))

const text = `{
  "version": 1,
  "bones": ["tête"],
  "hitboxes": [
    { "bone": "tête", "zone": "head", "shape": "sphere", "center": [0, 0.1, 0], "radius": 0.11 }
  ]
}
`
const rig = JSON.parse(text)

async function read(content) {
  await writeFile(join(folder, 'rig.json'), content)
  return readRig(join(folder, 'rig.json'))
}

test('a rig is written with one hitbox to a line', () => expect(formatRig(rig)).toBe(text))

test.each([
  ['a byte-order mark', `\ufeff${text}`],
  ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['CRLF and tabs', text.replaceAll('\n', '\r\n').replaceAll('  ', '\t')],
  ['comments', `// The hero\n${text.replace('0.11', '0.11 /* was 0.1 */')}`],
  ['trailing commas', text.replace('0.11 }', '0.11, },')],
  ['a shape in capitals', text.replace('sphere', 'Sphere')],
])('a rig file with %s reads the same', async (_, content) => expect(await read(content)).toEqual(rig))

test.each([
  ['a misspelt key', text.replace('radius', 'raduis'), '"hitboxes.0.raduis" in the rig is unknown'],
  ['a key twice', text.replace('"radius"', '"radius": 1, "radius"'), 'line 5, column 94 repeats "radius"; keep one.'],
  ['a missing comma', text.replace('1,', '1'), 'line 3, column 3 has "bones", which is not JSON (comma expected).'],
  [
    'curly quotes',
    text.replace('"head"', '“head”'),
    'line 5, column 31 has “head”, which is not JSON; write names in straight',
  ],
  ['a no-break space', text.replace(' 1,', '\u00a01,'), 'has \\u00a01, which'],
  ['a number in quotes', text.replace('0.11', '"0.11"'), '"hitboxes.0.radius" in the rig is "0.11"'],
  ['decimal commas', text.replace('0.1,', '0,1,'), '"hitboxes.0.center" in the rig is a list of 4'],
  ['Windows-1252', Buffer.from(text, 'latin1'), 'line 3, column 15 is not UTF-8 text'],
  ['its end cut off', text.slice(0, -8), 'it is cut off'],
  ['nothing in it', '\n', 'it is empty.'],
  ['only a comment', '// soon', 'it is cut off'],
  ['endless nesting', '['.repeat(100_000), 'line 1, column 65 is nested over the limit of 64 deep'],
])('a rig file with %s names the cause', async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message)
})
