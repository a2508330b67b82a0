import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js'
import { type ParseErrorCode, printParseErrorCode, visit } from 'jsonc-parser'
import { printable } from './check.ts'

// Within these limits any text is read in a heap of 256 MB.
/** The most bytes, or characters, of JSON that are read. */
export const MAX_JSON_BYTES = 64e6
const MAX_VALUES = 4e6
/** Opening brackets, quotes and backslashes: each stands for something that takes far more memory than a number. */
const MAX_MARKS = 1e6
const MAX_DEPTH = 64
/** The scanner builds a run of blanks one character at a time, at 32 bytes each. */
const LONG_BLANK = /(^|[^ \t])[ \t]{100000}/

const fault = (clause: string): Error => new Error(printable(clause))

/**
 * Reads JSON as a person may have saved it: with comments, trailing commas, any line ends, and in UTF-8 or UTF-16.
 * An error's message is a clause for the caller to finish, such as "it is empty".
 */
export function parseJson(source: string | Uint8Array): unknown {
  if (source.length > MAX_JSON_BYTES) throw fault(`it is over the limit of ${MAX_JSON_BYTES / 1e6} MB`)
  const text = typeof source === 'string' ? source.replace(/^\ufeff/, '') : legacyHookDecode(source, 'utf-8')
  if (countOf(text, ',') > MAX_VALUES) throw fault(`it is over the limit of ${MAX_VALUES} values`)
  if (countOf(text, '[{"\\') > MAX_MARKS) throw fault(`it is over the limit of ${MAX_MARKS} brackets and quotes`)
  if (LONG_BLANK.test(text)) throw fault('it is over the limit of 100000 blanks in a row')
  const garbled = text.search(typeof source === 'string' || decodesWhole(source) ? /\0/ : /[\0\ufffd]/)
  if (garbled >= 0) throw fault(`${placeOf(text, garbled)} is not UTF-8 text; save the file as UTF-8`)
  if (text.trim() === '') throw fault('it is empty')
  return buildValue(text)
}

/** How often any of these characters occurs in a text. */
export function countOf(text: string, characters: string): number {
  let count = 0
  for (const character of characters)
    for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++
  return count
}

function placeOf(text: string, offset: number): string {
  const before = text.slice(0, offset)
  const lineEnd = before.includes('\n') ? '\n' : '\r'
  return `line ${countOf(before, lineEnd) + 1}, column ${offset - before.lastIndexOf(lineEnd)}`
}

/** Builds the value here, because the parser's own `parse` goes on past a fault and accepts a repeated key. */
function buildValue(text: string): unknown {
  const top: unknown[] = []
  const open: { value: unknown[] | Record<string, unknown>; key: string }[] = [{ value: top, key: '' }]
  function add(child: unknown): void {
    const { value, key } = open[open.length - 1]
    if (Array.isArray(value)) value.push(child)
    else value[key] = child
  }
  function begin(value: unknown[] | Record<string, unknown>, offset: number): void {
    if (open.push({ value, key: '' }) > MAX_DEPTH + 1)
      throw fault(`${placeOf(text, offset)} is nested over the limit of ${MAX_DEPTH} deep`)
  }
  function end(): void {
    const value = open.pop()?.value
    // A list that grew by pushes has room to spare, which its copy has not.
    add(Array.isArray(value) ? value.slice() : value)
  }
  function onObjectProperty(key: string, offset: number): void {
    const parent = open[open.length - 1]
    if (key in parent.value) throw fault(`${placeOf(text, offset)} repeats ${JSON.stringify(key)}; keep one`)
    parent.key = key
  }
  function onError(code: ParseErrorCode, offset: number, length: number): never {
    if (offset >= text.trimEnd().length) throw fault('it is cut off, or lacks a closing bracket')
    const found = text.slice(offset, offset + Math.min(length, 30))
    throw fault(`${placeOf(text, offset)} has ${found}, which is not JSON${hintFor(code)}`)
  }
  visit(
    text,
    {
      // With no prototype, "__proto__" is a key like any other. Object.create(null) takes three times the memory.
      onObjectBegin: (offset) => begin(Object.setPrototypeOf({}, null), offset),
      onArrayBegin: (offset) => begin([], offset),
      onObjectEnd: end,
      onArrayEnd: end,
      onLiteralValue: add,
      onObjectProperty,
      onError,
    },
    { allowTrailingComma: true },
  )
  return top[0]
}

/** Whether every byte is valid text. If so, a U+FFFD is no decoding error: some models have it in a bone's name. */
function decodesWhole(bytes: Uint8Array): boolean {
  try {
    new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes)
    return true
  } catch {
    return false
  }
}

function hintFor(code: ParseErrorCode): string {
  const name = printParseErrorCode(code)
  if (name === 'InvalidSymbol') return '; write names in straight double quotes, numbers like 0.5, and plain spaces'
  return ` (${name.replace(/\B[A-Z]/g, ' $&').toLowerCase()})`
}
