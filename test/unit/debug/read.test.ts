import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { describeReport, drawReport, judgeAgain, readReport, summarizeReport } from '../../../src/debug/index.ts'

// Each line stands for a report that a user has saved. Never write them again: every release must open them.
const linesOf = (file) =>
  readFileSync(new URL(file, import.meta.url), 'utf8')
    .trim()
    .split('\n')
const [hit, denied, projectile, rejected, lenient] = linesOf('version-1.jsonl')
const saved = { hit, denied, projectile, rejected, lenient }
const text = JSON.stringify(JSON.parse(hit), null, 2)
const edited = (edit) => {
  const report = JSON.parse(text)
  edit(report)
  return report
}
const rounded = (value) =>
  JSON.parse(JSON.stringify(value, (_, part) => (typeof part === 'number' ? part.toFixed(5) * 1 : part)))
const TIMING = 'rewound 157 ms (round trip 50 ms, view delay 100 ms, echo 157 ms back)'

test.each([
  [
    'hit',
    `shot 7 by entity 1: hit; entity 2 head at 9.73 for 32 (fall-off left 80%) (penetration left 50%); went through a wall; ${TIMING}`,
  ],
  ['denied', `shot 7 by entity 1: miss; denied (cover) on entity 2 head; ${TIMING}`],
  [
    'projectile',
    `shot 7 by entity 1: miss; 0.121 from entity 2 head (bone root); 2 of 2 pellets still flying; ${TIMING}`,
  ],
  ['rejected', `shot 7 by entity 1: rejected (not-finite); ${TIMING}`],
  // Round a corner, through cover on another layer, and with a zone named "Head".
  ['lenient', 'shot 7 by entity 1: hit; entity 2 head at 9.77 for 20; rewound 0 ms (round trip 0 ms, view delay 0 ms)'],
])('the saved %s report of version 1 opens whole, and is described and drawn', (name, line) => {
  const report = readReport(saved[name])
  expect(report).toEqual({ ...JSON.parse(saved[name]), version: 3 })
  expect(describeReport(report)).toBe(line)
  expect(drawReport(report).lists[2].positions.length > 0).toBe(name !== 'rejected')
})

test.each([
  [0, '2 of 2 pellets went through a wall'],
  [1, 'denied (corner) on entity 2 head'],
  [2, 'as the shooter saw it, but judged 150 ms later'],
  [3, 'stopped by entity 3, which is cover'],
])('saved report %i of version 2 opens whole, and is described and drawn: %s', (index, words) => {
  const line = linesOf('version-2.jsonl')[index]
  const report = readReport(line)
  expect(report).toEqual({ ...JSON.parse(line), version: 3 })
  expect(describeReport(report)).toContain(words)
  expect(drawReport(report).lists[2].positions.length).toBeGreaterThan(0)
})

test.each([
  [1, [0, 2, 3]],
  [2, [0, 2, 3]],
])('those of version %i that no rule has changed for get the same verdict again', (version, indices) => {
  for (const index of indices) {
    const line = linesOf(`version-${version}.jsonl`)[index]
    expect(rounded(judgeAgain(line).verdict)).toMatchObject(rounded(JSON.parse(line).verdict))
  }
})

test('one whose walls were asked about other lines than today says so', () => {
  expect(judgeAgain(denied).unknownWalls).toBeGreaterThan(0)
})

test("a shot round a corner, of either version, is judged again by today's rules", () => {
  for (const line of [lenient, linesOf('version-2.jsonl')[1]]) expect(judgeAgain(line).verdict.denied).toEqual([])
})

test.each([
  [0, 'fired from the body'],
  [1, 'rejected (out-of-ammo)'],
  [2, 'stopped by a wall'],
])('saved report %i of version 3 opens, and is judged as it was: %s', (index, words) => {
  const line = linesOf('version-3.jsonl')[index]
  expect(readReport(line)).toEqual(JSON.parse(line))
  expect(rounded(judgeAgain(line).verdict)).toEqual(rounded(JSON.parse(line).verdict))
  expect(describeReport(readReport(line))).toContain(words)
})

test.each([describeReport, drawReport, summarizeReport])('%o says what it needs when it is given text', (call) => {
  for (const given of [hit, null]) expect(() => call(given)).toThrow('give that to readReport first')
})

test('a summary of version 1 is described and drawn as it is', () => {
  const summary = summarizeReport(JSON.parse(hit))
  expect([describeReport(summary), drawReport(summary)]).toEqual([
    describeReport(readReport(hit)),
    drawReport(readReport(hit)),
  ])
})

test('every reason and clamp of version 1 opens', () => {
  const reasons = `unarmed not-finite queue-full too-fast out-of-ammo reloading dead removed untracked origin-too-far
    origin-behind-wall vetoed error`
  for (const reason of reasons.split(/\s+/))
    expect(readReport(edited(({ verdict }) => (verdict.reason = reason))).verdict.reason).toBe(reason)
  for (const clamp of ['window', 'corridor', 'floor', 'history'])
    expect(readReport(edited(({ timing }) => (timing.clamp = clamp))).timing.clamp).toBe(clamp)
})

test('a name may hold the replacement character, as a bone of a badly exported model does', () => {
  for (const encode of [String, Buffer.from, (garbled) => Buffer.from(`\ufeff${garbled}`, 'utf16le')])
    expect(readReport(encode(text.replaceAll('root', 'r\ufffdt'))).rigs[0].bones).toEqual(['r\ufffdt'])
})

test.each([
  ['with a byte order mark', Buffer.from(`\ufeff${text}`)],
  ['as a string with a byte order mark', `\ufeff${text}`],
  ['in UTF-16, as PowerShell writes it', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['with Windows line ends', text.replaceAll('\n', '\r\n')],
  ['with comments and a trailing comma', `// from the bug report\n${text.replace(/\s*}\s*$/, ', /* end */ }')}`],
  ['as an ArrayBuffer, as a browser reads a file', new TextEncoder().encode(text).buffer],
  ['inside a JSON string, as a logger writes it', JSON.stringify(text)],
  ['parsed already', JSON.parse(text)],
])('a report reads the same %s', (_, source) => {
  expect(readReport(source)).toMatchObject({ ...JSON.parse(text), version: 3 })
})

describe('a faulty report gets an error that names the fault', () => {
  test.each(
    [
      ['', 'cannot read the shot report: it is empty.'],
      [text.slice(0, text.indexOf('"timing"')), 'it is cut off'],
      [text.replace('"version": 1', '“version”: 1'), 'line 2, column 3 has “version”, which is not JSON'],
      [text.replace('"version": 1', '"version": 1, "version": 1'), 'repeats "version"'],
      ['['.repeat(100_000), 'cannot read the shot report'],
      [undefined, 'the shot report is missing'],
      ['[{}, {}]', 'this is a list of 2, not a shot report'],
      [
        { version: 4, other: true },
        '"version" in the shot report is 4. It must be 1, 2 or 3, the versions that this release reads.',
      ],
      [summarizeReport(JSON.parse(text)), 'has no "evidence", so it is a summary'],
      [edited(({ aim }) => (aim.origin[1] = null)), '"aim.origin.1" in the shot report is null. It must be a number'],
      [edited(({ timing }) => (timing.rtt = 80)), '"timing.rtt" in the shot report is unknown'],
      [edited(({ timing }) => (timing.rttMs = '80')), '"timing.rttMs" in the shot report is "80"'],
      [edited(({ weapon }) => (weapon.range = -1)), 'the shot report: "range" in the weapon is -1'],
      [
        edited(({ rigs }) => (rigs[0].hitboxes[0].bone = 'Hed')),
        '"rigs.0" in the shot report: hitbox 0 names the bone "Hed"',
      ],
      [
        edited(({ candidates }) => (candidates[0].rewound.rig = 5)),
        '"candidates.0.rewound.rig" in the shot report must be below 1',
      ],
      [edited(({ evidence }) => evidence.frames.reverse()), 'oldest first'],
      [edited(({ evidence }) => evidence.bodies.push(evidence.bodies[0])), 'an entity that no other body has'],
      [edited(({ evidence }) => evidence.bodies[0].records.reverse()), '"evidence.bodies.0.records.1.frame"'],
      [edited(({ evidence }) => evidence.bodies[0].records[0].pose.pop()), 'must be 7 numbers, seven for each bone'],
    ].map(([source, message]) => [message, source]),
  )('%s', (message, source) => {
    expect(() => readReport(source)).toThrow(message)
  })
})
